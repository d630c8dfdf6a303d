import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from xgboost import XGBRegressor

from fielddaemon_models.graph.forest import Forest, Tree
from fielddaemon_models.regressors import GBDT, XGBoost
from tests.models.leaves import coarse_tobacco, through_onnx


def splits(model):
    """Each split's column and threshold, as the library states them."""
    if isinstance(model, XGBoost):
        table = model.library_.get_booster().trees_to_dataframe().dropna(subset="Split")
        return zip(table.Feature.str[1:].astype(int), table.Split.astype(np.float32), strict=True)
    trees = [stage.tree_ for stage in model.library_.estimators_[:, 0]]
    return [split for tree in trees for split in zip(tree.feature, tree.threshold, strict=True) if split[0] >= 0]


def around(threshold):
    """The threshold, the float32s beside it, the points halfway between those, and the float64s beside them all."""
    single = np.float32(threshold)
    singles = np.array([np.nextafter(single, np.float32(-np.inf)), single, np.nextafter(single, np.float32(np.inf))])
    points = np.r_[float(threshold), singles, (singles[1:].astype(float) + singles[:-1]) / 2]
    return np.r_[points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf)]


@pytest.mark.parametrize("method", [GBDT, XGBoost])
@pytest.mark.parametrize(("trees", "depth"), [(1, 1), (20, 7), (300, 3)])
def test_the_graph_takes_the_librarys_branch_at_and_next_to_every_threshold(method, trees, depth):
    leaves = coarse_tobacco(200)
    model = method(trees=trees, depth=depth).fit(leaves.x, leaves.y)
    blocks = []
    for index, (column, threshold) in enumerate(splits(model)):
        blocks.append(np.tile(leaves.x[index % len(leaves.x)], (18, 1)))
        blocks[-1][:, column] = around(threshold)
    x = np.vstack(blocks)
    expected = model.library_.predict(x).astype(float) * leaves.y.std() + leaves.y.mean()
    assert np.ptp(expected.reshape(-1, 18), axis=1).max() > 1e-3, "some probes must change the branch"
    for part, wanted in zip(np.array_split(x, 8), np.array_split(expected, 8), strict=True):
        np.testing.assert_allclose(model.predict(part), wanted, rtol=0, atol=1e-12)
        np.testing.assert_allclose(through_onnx(model, part)[:, 0], wanted, rtol=0, atol=1e-12)


@given(st.floats(-1e30, 1e30))
def test_a_split_compares_as_float32_does(threshold):
    stump = Tree(*map(np.array, ([1, -1, -1], [2, -1, -1], [0, 0, 0], [threshold, 0, 0], [0, 1, 0])))
    x = around(threshold)[:, None]
    np.testing.assert_array_equal(Forest([stump])(x), x.astype(np.float32).astype(float) <= threshold)


@pytest.mark.parametrize(
    ("method", "library"), [(GBDT, GradientBoostingRegressor()), (XGBoost, XGBRegressor(tree_method="exact", n_jobs=1))]
)
def test_equals_the_library_fitted_to_the_plain_target(method, library):
    leaves = coarse_tobacco(200)
    library.set_params(n_estimators=30, max_depth=2, learning_rate=0.05, subsample=1.0, random_state=0)
    ours = method(trees=30, depth=2, subsample=1).fit(leaves.x, leaves.y)
    np.testing.assert_allclose(ours.predict(leaves.x), library.fit(leaves.x, leaves.y).predict(leaves.x), atol=1e-4)


@pytest.mark.parametrize("method", [GBDT, XGBoost])
def test_noise_gets_few_trees_and_a_signal_many(method):
    x, noise = np.random.default_rng(0).normal(size=(80, 3)), np.random.default_rng(1).normal(size=80)
    assert method().fit(x, noise).library_.n_estimators <= 25
    assert method().fit(x, x[:, 0] + x[:, 1]).library_.n_estimators >= 100
