import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from scipy.special import expit
from sklearn import kernel_ridge, svm
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from fielddaemon_models.numerics.folds import fold_numbers
from fielddaemon_models.numerics.pls import pls_paths
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge, linear_ridge
from fielddaemon_models.regressors import ELM, GBDT, KELM, MLR, PLSR, SVR, BPNetwork, RBFNetwork, XGBoost
from tests.models.leaves import coarse_tobacco, rms, through_onnx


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


@pytest.mark.parametrize("step", [200, 5])
def test_mlr_equals_scikit_learn_with_few_bands_or_too_many(step):
    leaves = coarse_tobacco(step)
    ours, theirs = (each.fit(leaves.x[::2], leaves.y[::2]) for each in (MLR(), LinearRegression()))
    np.testing.assert_allclose(ours.predict(leaves.x), theirs.predict(leaves.x), atol=1e-7)


def test_svr_equals_scikit_learn_in_the_graph_too():
    leaves = coarse_tobacco()
    x, target = StandardScaler().fit_transform(leaves.x), (leaves.y - leaves.y.mean()) / leaves.y.std()
    expected = svm.SVR(C=4, gamma=1 / 200).fit(x, target).predict(x) * leaves.y.std() + leaves.y.mean()
    ours = SVR(C=4, S=200).fit(leaves.x, leaves.y)
    np.testing.assert_allclose(through_onnx(ours, leaves.x)[:, 0], expected, rtol=0, atol=1e-6 * leaves.y.std())


def test_the_rbf_network_is_scipys_interpolant_and_knows_its_held_out_error():
    leaves = coarse_tobacco(200)
    x, y, groups = MinMaxScaler().fit_transform(leaves.x), leaves.y, np.arange(131) // 10
    sharpness = np.sqrt(np.log(2) / x.shape[1]) / 0.1

    def interpolant(rows):
        return RBFInterpolator(x[rows], y[rows], kernel="gaussian", epsilon=sharpness, degree=0, smoothing=1e-6)

    network = RBFNetwork(spread=0.1).fit(x, y, groups)
    between = (x[1:] + x[:-1]) / 2
    np.testing.assert_allclose(network.predict(between), interpolant(groups >= 0)(between), atol=1e-6)
    np.testing.assert_allclose(network.predict(x), y, atol=0.01)
    refitted = np.concatenate([interpolant(groups != group)(x[groups == group]) for group in range(14)])
    assert network.trials_[0].rmse == pytest.approx(rms(refitted - y), rel=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_bp_network_trains_as_scikit_learns_does_from_the_same_weights():
    leaves = coarse_tobacco(200)
    x, y = StandardScaler().fit_transform(leaves.x), (leaves.y - leaves.y.mean()) / leaves.y.std()
    ours = BPNetwork(hidden=4, decay=0.1, epochs=20).fit(x, y)
    theirs = MLPRegressor(hidden_layer_sizes=[4], activation="logistic", solver="lbfgs", alpha=0.1, max_iter=20)
    inner, biases, outer, offset = ours.layers(ours.initial_weights_.copy())
    theirs.set_params(warm_start=True).fit(x, y)
    theirs.coefs_, theirs.intercepts_ = [inner, outer], [biases[0], offset[0]]
    np.testing.assert_allclose(ours.predict(x), theirs.fit(x, y).predict(x), atol=1e-6)


@pytest.mark.parametrize("method", [KELM, RBFNetwork, SVR, BPNetwork, XGBoost])
def test_repeats_of_a_sample_cannot_flatter_the_choice_of_settings(method):
    random = np.random.default_rng(0)
    groups = np.arange(30).repeat(3)
    x, y = random.normal(size=(30, 5))[groups], random.normal(size=30)[groups]
    assert min(trial.rmse for trial in method().fit(x, y, groups).trials_) > 0.8 * y.std()
    assert min(trial.rmse for trial in method().fit(x, y).trials_) < 0.6 * y.std()


@pytest.mark.parametrize("method", [ELM, KELM, MLR, RBFNetwork, SVR, BPNetwork, GBDT, XGBoost])
@pytest.mark.parametrize("flat", ["target", "inputs"])
def test_data_with_nothing_to_learn_gives_the_middle_in_the_graph_too(method, flat):
    x, y = np.random.default_rng(0).random((9, 3)), np.linspace(2.9, 3.1, 9)
    x, y = (x, np.full(9, 3.0)) if flat == "target" else (np.full((9, 3), 0.5), y)
    model = (method(trees=5) if method in (GBDT, XGBoost) else method()).fit(x, y)
    np.testing.assert_allclose(model.predict(x), 3, atol=0.02)
    np.testing.assert_allclose(through_onnx(model, x)[:, 0], model.predict(x), rtol=0, atol=1e-8)


def test_heavy_libraries_wait_until_a_method_needs_them():
    code = "import sys, fielddaemon_models.regressors; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"xgboost", "sklearn.ensemble", "sklearn.svm", "scipy.signal"} & set(loaded)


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
