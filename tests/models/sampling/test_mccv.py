import numpy as np
import pytest

from fielddaemon_models.chain import Chain
from fielddaemon_models.numerics.folds import resample_masks
from fielddaemon_models.preprocessing import SNV, Crop
from fielddaemon_models.regressors import PLSR
from fielddaemon_models.sampling import MCCV
from tests.models.leaves import coarse_tobacco
from tests.models.selectors.literal import held_out_misses, leaves


def test_errors_equal_scikit_learns():
    x, y = leaves()
    groups = np.arange(len(y)) // 2
    masks = resample_masks(groups, 120, 0.8, np.random.default_rng(0))
    misses = np.full((len(masks), 10, len(y)), np.nan)
    for each, fitted in zip(misses, masks, strict=True):
        assert not set(groups[fitted]) & set(groups[~fitted])
        assert len(set(groups[fitted])) == 18
        each[:, ~fitted] = held_out_misses(x, y, ~fitted, 10)
    best = misses[:, np.nanmean(misses**2, axis=(0, 2)).argmin()]
    step = MCCV(resamples=120).fit(x, y, groups)
    np.testing.assert_allclose(step.mean_, np.nanmean(best, axis=0), atol=1e-8)
    np.testing.assert_allclose(step.spread_, np.nanstd(best, axis=0), atol=1e-8)


def test_removes_a_wrong_value_and_a_spoilt_spectrum_and_little_else():
    x, y = coarse_tobacco().x.copy(), coarse_tobacco().y.copy()
    y[5] += 6
    x[80, 40:] *= 1.5
    removed = MCCV().fit(x, y).removed_
    assert {5, 80} <= set(removed)
    assert len(removed) <= 6


@pytest.mark.filterwarnings("error")
def test_removes_nothing_from_an_exact_fit_or_a_constant_target():
    x = np.random.default_rng(0).normal(size=(30, 3))
    for y in (x @ [1, 2, 3], np.full(30, 0.1)):
        assert not len(MCCV().fit(x, y).removed_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("x", [np.ones((10, 3)), np.arange(10.0)[:, None]])
def test_removes_at_most_its_share_of_ten_samples(x):
    y = np.arange(10.0)
    y[[3, 6]] += [900, -300]
    assert MCCV(cutoff=0.5).fit(x, y).removed_.tolist() == [3]


def test_a_chain_trains_without_the_rows_and_still_predicts_and_cleans():
    data = coarse_tobacco()
    y = data.y.copy()
    y[[5, 100]] += [40, 20]
    one = MCCV(most_removed=0.01)
    steps = [Crop(start=500), one, Crop(end=1000), SNV(), one, PLSR(components=4)]
    chain = Chain(steps=steps, wavelengths=data.wavelengths).fit(data.x, y)
    assert chain.removed_rows_.tolist() == [5, 100]
    inside = (data.wavelengths >= 500) & (data.wavelengths <= 1000)
    assert chain.cleaned_grid().tolist() == data.wavelengths[inside].tolist()
    np.testing.assert_array_equal(chain.cleaned(data.x), data.x[:, inside])
    without = Chain(steps=[step for step in steps if step is not one], wavelengths=data.wavelengths)
    without.fit(np.delete(data.x, [5, 100], axis=0), np.delete(y, [5, 100]))
    np.testing.assert_allclose(chain.predict(data.x), without.predict(data.x))
