import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon_models.grid import Resampler, runs


@given(st.integers(0, 1000))
def test_resampling_reproduces_a_cubic_and_never_extrapolates(seed):
    random = np.random.default_rng(seed)
    source, target = 420 + np.cumsum(random.uniform(2, 4, 100)), np.arange(400.0, 800)
    cubic = np.polynomial.Polynomial(random.normal(size=4), domain=[400, 800])
    resample = Resampler(source, target)
    np.testing.assert_array_equal(resample.covered, (target >= source[0] - 0.01) & (target <= source[-1] + 0.01))
    resampled = resample(cubic(source)[None])[0]
    np.testing.assert_allclose(resampled[resample.covered], cubic(target[resample.covered]), atol=1e-3)


def test_a_gap_is_not_bridged_but_a_change_of_step_is():
    source = np.r_[400:1000:1.5, 1000:1350:3.8, 1450:1800:3.8]
    assert len(runs(source)) == 2
    assert Resampler(source, np.array([999.0, 1002, 1400, 1500])).covered.tolist() == [
        True,
        True,
        False,
        True,
    ]


def test_a_few_broad_bands_are_not_a_spectrum():
    assert not Resampler(np.array([450.0, 550, 650, 750]), np.array([500.0])).covered.any()
