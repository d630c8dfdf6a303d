import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.optimisers import FUNCTIONS, ackley, results, schwefel
from fielddaemon_models.errors import ModelError
from fielddaemon_models.numerics.folds import fold_numbers
from fielddaemon_models.optimisers import HHO, MEA, MHISSA, OPTIMISERS
from fielddaemon_models.regressors import ELM, KELM, BPNetwork
from tests.models.leaves import coarse_tobacco, rms, through_onnx

each_optimiser = pytest.mark.parametrize("optimiser", OPTIMISERS.values())


def test_the_benchmark_functions_have_their_published_values():
    assert schwefel(np.array([[1.0, 2, 3]])) == 1 + 9 + 36
    np.testing.assert_allclose(ackley(np.array([[0.0, 0], [1, 1]])), [0, 3.6253849384], atol=1e-10)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_mhissa_passes_its_papers_benchmark(function):
    assert results("mhissa", *FUNCTIONS[function], shifted=False, runs=20).max() < 1e-10


@each_optimiser
def test_finds_an_optimum_away_from_the_origin_better_than_chance_would(optimiser):
    centre = np.array([3.0, -7.0, 5.5])

    def bowl(x):
        return np.sum((x - centre) ** 2, axis=1)

    found = [optimiser().minimise(bowl, [-10] * 3, 10, seed) for seed in range(5)]
    random = np.random.default_rng(0)
    blind = [bowl(random.uniform(-10, 10, (each.evaluations, 3))).min() for each in found]
    assert np.median([each.value for each in found]) < np.median(blind) / 5


@each_optimiser
@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(10, 15), st.integers(1, 4), st.sampled_from([0, 1e-3, 1, 1e6]))
def test_stays_in_bounds_returns_the_best_it_saw_and_repeats(optimiser, seed, population, dimensions, width):
    lower = np.random.default_rng(seed).normal(size=dimensions)
    seen = []

    def rugged(x):
        assert ((x >= lower) & (x <= lower + width)).all()
        values = np.sin(7 * x).sum(axis=1)
        seen.extend(values)
        return values

    search = optimiser(population=population, iterations=4)
    found = search.minimise(rugged, lower, lower + width, seed)
    assert (found.value, found.evaluations) == (min(seen), len(seen))
    assert rugged(found.position[None])[0] == pytest.approx(found.value)
    np.testing.assert_array_equal(search.minimise(rugged, lower, lower + width, seed).position, found.position)


@each_optimiser
def test_a_position_without_a_value_never_wins(optimiser):
    found = optimiser(iterations=10).minimise(lambda x: np.where(x[:, 0] < 0, np.nan, x[:, 0]), [-1], [1])
    assert 0 <= found.value < 0.2


@each_optimiser
def test_tunes_kelm_at_least_as_well_as_the_grid(optimiser):
    leaves = coarse_tobacco(100)
    tuned = KELM(optimiser=optimiser(iterations=30)).fit(leaves.x, leaves.y)
    assert tuned.rmse_ < 1.002 * KELM().fit(leaves.x, leaves.y).rmse_


def test_tuning_keeps_to_the_ranges_and_to_a_given_setting():
    leaves = coarse_tobacco(100)
    tuned = KELM(optimiser=HHO(), C_range=(0.1, 2), S=7).fit(leaves.x, leaves.y)
    assert 0.1 <= tuned.C_ <= 2 + 1e-12
    assert pytest.approx(7) == tuned.S_


@each_optimiser
def test_tunes_an_elms_input_weights_by_their_error_on_whole_groups(optimiser):
    leaves = coarse_tobacco(200)
    groups = np.arange(len(leaves.y)) // 4

    def refitted_error(elm):
        units = expit(StandardScaler().fit_transform(leaves.x) @ elm.input_weights_ + elm.biases_)
        folds = PredefinedSplit(fold_numbers(groups, 5, 0))
        return rms(cross_val_predict(Ridge(0.01), units, leaves.y, cv=folds) - leaves.y)

    tuned = ELM(hidden=5, ridge=0.01, optimiser=optimiser(iterations=15)).fit(leaves.x, leaves.y, groups)
    assert tuned.trials_[-1].rmse == pytest.approx(refitted_error(tuned), rel=1e-6)
    assert refitted_error(tuned) < 0.9 * refitted_error(ELM(hidden=5, ridge=0.01).fit(leaves.x, leaves.y))


@each_optimiser
def test_gives_a_bp_network_better_initial_weights(optimiser):
    leaves = coarse_tobacco(200)
    network = BPNetwork(hidden=3, decay=0.1, optimiser=optimiser(iterations=15)).fit(leaves.x, leaves.y)
    trained = rms(network.predict(leaves.x) - leaves.y)
    network.weights_ = network.initial_weights_
    assert trained < rms(network.predict(leaves.x) - leaves.y) < 0.95 * leaves.y.std()


@pytest.mark.parametrize("method", [KELM, ELM, BPNetwork])
def test_a_tuned_regressor_exports(method):
    leaves = coarse_tobacco(200)
    tuned = method(optimiser=MHISSA(iterations=5)).fit(leaves.x[::2], leaves.y[::2])
    np.testing.assert_allclose(through_onnx(tuned, leaves.x)[:, 0], tuned.predict(leaves.x), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("optimiser", "upper", "cause"),
    [
        (HHO(population=1), 1, "population"),
        (MEA(population=6), 1, "at least 10"),
        (HHO(), -1, "lower one first"),
        (HHO(), np.inf, "finite"),
    ],
)
def test_wrong_settings_are_named(optimiser, upper, cause):
    with pytest.raises(ModelError, match=cause):
        optimiser.minimise(schwefel, [0], upper)
