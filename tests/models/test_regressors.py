import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import kernel_ridge
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.preprocessing import StandardScaler

from fielddaemon_models.numerics.folds import fold_numbers
from fielddaemon_models.numerics.pls import pls_paths
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge, linear_ridge
from fielddaemon_models.regressors import ELM, KELM, PLSR
from tests.models.leaves import coarse_tobacco


def test_kelm_is_kernel_ridge_regression():
    leaves = coarse_tobacco()
    x, y = leaves.x[:100], leaves.y[:100]
    scale = StandardScaler().fit(x).transform
    theirs = kernel_ridge.KernelRidge(alpha=1 / 20, kernel="rbf", gamma=1 / 300).fit(scale(x), y - y.mean())
    expected = theirs.predict(scale(leaves.x[100:])) + y.mean()
    np.testing.assert_allclose(KELM(C=20, S=300).fit(x, y).predict(leaves.x[100:]), expected, atol=1e-9)


def test_elm_is_least_squares_on_its_hidden_layer():
    leaves = coarse_tobacco()
    elm = ELM(hidden=15, ridge=0).fit(leaves.x, leaves.y)
    hidden = expit(StandardScaler().fit_transform(leaves.x) @ elm.input_weights_ + elm.biases_)
    np.testing.assert_allclose(elm.predict(leaves.x), LinearRegression().fit(hidden, leaves.y).predict(hidden))


@pytest.mark.parametrize("components", [1, 7, 20])
def test_pls_equals_scikit_learn_on_any_subset_of_rows(components):
    leaves = coarse_tobacco()
    fitted = np.random.default_rng(0).random((3, len(leaves.y))) < 0.7
    _, predictions = pls_paths(leaves.x, leaves.y, fitted, components)
    for rows, ours in zip(fitted, predictions[-1], strict=True):
        x, y = leaves.x[rows], leaves.y[rows]
        expected = PLSRegression(components, scale=False).fit(x, y).predict(leaves.x)
        np.testing.assert_allclose(ours, expected, atol=1e-7)
        np.testing.assert_allclose(PLSR(components=components).fit(x, y).predict(leaves.x), expected, atol=1e-7)


@given(st.integers(0, 1000), st.integers(3, 40))
def test_held_out_errors_equal_refitting(seed, most_groups):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(20, 6)), random.normal(size=20)
    x, y, groups = x - x.mean(axis=0), y - y.mean(), random.integers(most_groups, size=20)
    ridges, held_out = np.array([0.3]), HeldOut(groups)
    for ours, theirs in [
        (linear_ridge(x, y, ridges, held_out), Ridge(0.3)),
        (KernelRidge(x @ x.T).best(y, ridges, held_out), kernel_ridge.KernelRidge(0.3)),
    ]:
        refitted = cross_val_predict(theirs, x, y, groups=groups, cv=LeaveOneGroupOut())
        np.testing.assert_allclose(ours.errors, y - refitted, atol=1e-8)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(0, 99))
def test_folds_keep_groups_whole_and_none_is_empty(groups, seed):
    folds = fold_numbers(np.array(groups), 5, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(min(5, len(set(groups)))))
