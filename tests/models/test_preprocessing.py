import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from fielddaemon_models.errors import ModelError
from fielddaemon_models.preprocessing import (
    CWT,
    MSC,
    SNV,
    Binning,
    Crop,
    Derivative,
    DropNoisyBands,
    MinMax,
    SavitzkyGolay,
    SpliceCorrection,
    StandardScore,
)
from tests.models.leaves import dataset, tobacco


@given(st.integers(2, 12), st.integers(2, 4), st.integers(0, 2), st.sampled_from([0.5, 1, 2]))
def test_savitzky_golay_equals_scipy(half, degree, derivative, step):
    x, window = tobacco().x[:3, 200:500], 2 * half + 1
    ours = SavitzkyGolay(window=window, degree=degree, derivative=derivative, wavelengths=step * np.arange(300))
    expected = savgol_filter(x, window, degree, deriv=derivative, delta=step)
    np.testing.assert_allclose(ours.fit_transform(x), expected, atol=1e-10)


@given(st.integers(0, 1000))
def test_derivatives_of_a_parabola_are_exact_on_an_uneven_grid(seed):
    nm = 400 + np.cumsum(np.random.default_rng(seed).uniform(1.5, 3, 80))
    x = (3e-5 * nm**2)[None]
    np.testing.assert_allclose(SavitzkyGolay(derivative=1, wavelengths=nm).fit_transform(x)[0], 6e-5 * nm)
    np.testing.assert_allclose(Derivative(order=2, wavelengths=nm).fit_transform(x), 6e-5)


@pytest.mark.parametrize("method", [SavitzkyGolay, Derivative, CWT, Binning])
def test_no_filter_runs_across_a_gap(method):
    leaves = tobacco()
    below, above = leaves.wavelengths < 1350, leaves.wavelengths > 1450

    def filtered(bands):
        return method(wavelengths=leaves.wavelengths[bands]).fit_transform(leaves.x[:2, bands])

    np.testing.assert_allclose(filtered(below | above), np.hstack([filtered(below), filtered(above)]), atol=1e-12)


@pytest.mark.parametrize("scale", [1, 2, 5, 7.3, 10])
def test_cwt_equals_pywavelets_away_from_the_ends(scale):
    x = tobacco().x[:2]
    expected = pywt.cwt(x, scale, "mexh", precision=10)[0][0]
    ours = CWT(wavelet="mexh", scale=scale).fit_transform(x)
    np.testing.assert_allclose(ours[:, 100:-100], expected[:, 100:-100], atol=1e-12)


@pytest.mark.parametrize("wavelet", ["db2", "db15", "coif3", "sym7"])
def test_cwt_makes_no_feature_of_the_ends(wavelet):
    assert np.abs(CWT(wavelet=wavelet, scale=10).fit_transform(np.full((1, 600), 0.5))).max() < 1e-12


def test_normalisations_equal_their_textbook_forms():
    known, new = tobacco().x[:90], tobacco().x[90:]
    np.testing.assert_allclose(SNV().fit(known).transform(new), zscore(new, axis=1), atol=1e-12)
    for ours, theirs in [(StandardScore(), StandardScaler()), (MinMax(low=-1), MinMaxScaler((-1, 1)))]:
        np.testing.assert_allclose(ours.fit(known).transform(new), theirs.fit(known).transform(new), atol=1e-10)


def test_msc_undoes_scatter():
    known = tobacco().x
    mean = known.mean(axis=0)
    np.testing.assert_allclose(MSC().fit(known).transform([0.03 + 1.4 * mean])[0], mean, atol=1e-12)


@pytest.mark.parametrize("splice", [1000, 1800, 1830])
def test_splice_correction_removes_a_step_and_leaves_sound_spectra_alone(splice):
    leaves = tobacco()
    step = SpliceCorrection(wavelengths=leaves.wavelengths).fit(leaves.x)
    stepped = leaves.x * np.where(leaves.wavelengths > splice, 1.04, 1)
    np.testing.assert_allclose(step.transform(stepped), step.transform(leaves.x), rtol=1e-10)
    np.testing.assert_allclose(step.transform(leaves.x), leaves.x[:, step.kept_], rtol=0.015)


def test_a_handheld_has_no_splice():
    x = tobacco().x[:, :726]
    np.testing.assert_array_equal(SpliceCorrection(wavelengths=np.arange(350, 1076)).fit_transform(x), x)


def test_sound_bands_are_kept_even_from_a_noisy_imager_or_beside_one_spoilt_scan():
    rice = dataset("rice_spad_pigments", "spad")
    x = rice.x.copy()
    x[0] = np.random.default_rng(0).normal(0, 5, x.shape[1])
    assert DropNoisyBands(wavelengths=rice.wavelengths).fit(x).get_support().all()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (SavitzkyGolay(window=10), "odd window"),
        (SavitzkyGolay(window=-1), "window"),
        (CWT(wavelet="nonsense"), "no wavelet 'nonsense'"),
        (Crop(start=3000), "cover 0-2150 nm"),
    ],
)
def test_wrong_settings_are_named(step, cause):
    with pytest.raises(ModelError, match=cause):
        step.fit(tobacco().x)
