"""What every selector must do."""

import itertools

import numpy as np
import pytest

from fielddaemon_models.chain import Chain
from fielddaemon_models.errors import ModelError
from fielddaemon_models.numerics.folds import held_out_masks
from fielddaemon_models.regressors import PLSR
from fielddaemon_models.selectors import CC, METHODS, UVE, NoBandPassedWarning, RandomFrog
from tests.models.quick_selectors import QUICK
from tests.models.selectors.literal import PLANTED, leaves, planted, rmsecv

# Enough to find planted bands.
THOROUGH = {
    "random-frog": {"steps": 1500},
    "ga": {"generations": 30, "repeats": 3, "chromosome_bands": 10},
    "bipls": {"intervals": 30},
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
may_find_nothing = pytest.mark.filterwarnings("ignore::fielddaemon_models.selectors.NoBandPassedWarning")


def quick(name, **settings):
    return METHODS[name](**QUICK.get(name, {}), **settings)


# SPA's chains ignore the target, so it cannot seek out particular bands.
@pytest.mark.parametrize("name", sorted(set(METHODS) - {"spa"}))
def test_finds_planted_bands(name):
    selector = METHODS[name](**THOROUGH.get(name, {}))
    bands = selector.fit(*planted()).bands_
    assert set(PLANTED) <= set(bands)
    assert len(bands) < 25
    if name != "bipls":
        assert selector.set_params(max_bands=3).fit(*planted()).bands_.tolist() == PLANTED


@may_find_nothing
@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("most", [1, 2, 5, 500])
def test_keeps_to_max_bands_and_to_its_seed(name, most):
    first, again = (quick(name, max_bands=most).fit(*leaves()).bands_.tolist() for _ in range(2))
    assert first == again == sorted(set(first))
    assert 1 <= len(first) <= most


@may_find_nothing
@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("groups", [None, [0] * 10, [0] * 9 + [1]])
def test_copes_with_ten_samples_one_band_and_constants(name, groups):
    rng = np.random.default_rng(0)
    y, flat = rng.normal(size=10), np.full((10, 4), 0.1)
    for x, target in [(y[:, None], y), (flat, y), (rng.normal(size=(10, 90)), y), (flat + y[:, None], flat[:, 0])]:
        selector = quick(name).fit(x, target, groups)
        assert 1 <= selector.transform(x).shape[1] <= x.shape[1]
        assert all(np.isfinite(trial.rmse) for trial in selector.trials_)
    if groups is None:
        assert 4 in quick(name).fit(np.column_stack([flat, y + 0.01 * rng.normal(size=10)]), y).bands_


@may_find_nothing
@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(METHODS, 2)))
def test_any_can_follow_any_other(first, second):
    x, y = leaves()
    wavelengths = 400.0 + 70 * np.arange(x.shape[1])
    chain = Chain(steps=[quick(first), quick(second), PLSR()], wavelengths=wavelengths).fit(x, y)
    bands = chain.steps_[0].bands_[chain.steps_[1].bands_]
    assert chain.used_grid().tolist() == wavelengths[bands].tolist()
    np.testing.assert_allclose(chain.predict(x), PLSR().fit(x[:, bands], y).predict(x[:, bands]))


@may_find_nothing
@pytest.mark.parametrize("name", sorted(set(METHODS) - {"spa"}))
def test_copies_of_a_sample_never_judge_each_other(name):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 3)
    x, y = rng.normal(size=(20, 40))[groups], rng.normal(size=20)[groups]
    selector = quick(name).set_params(components=4).fit(x, y, groups)
    assert selector.rmse_ == pytest.approx(rmsecv(x[:, selector.bands_], y, held_out_masks(groups, 5, 0), 4))


@pytest.mark.parametrize("selector", [CC(threshold=0.99), RandomFrog(steps=500, threshold=1)])
def test_one_that_would_keep_nothing_keeps_its_best_and_says_so(selector):
    x, _ = planted(bands=42)
    with pytest.warns(NoBandPassedWarning, match="best-ranked"):
        selector.fit(x[:, :12], x[:, 5] + 0.5 * x[:, 40])
    assert selector.bands_.tolist() == [5]
    assert "no band passed" in selector.trials_[0].label


def test_uve_finds_no_band_among_constants():
    with pytest.warns(NoBandPassedWarning):
        assert len(UVE().fit(np.ones((20, 5)), np.arange(20)).bands_) == 1


@pytest.mark.parametrize(
    ("name", "settings"), [("bipls", {"intervals": []}), ("ga", {"mutation": 2}), ("cars", {"folds": 1})]
)
def test_a_wrong_setting_is_named(name, settings):
    with pytest.raises(ModelError, match=next(iter(settings))):
        METHODS[name](**settings).fit(*planted())
