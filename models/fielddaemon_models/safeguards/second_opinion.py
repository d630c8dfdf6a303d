"""A plain linear model that is hard to mislead, beside whatever the recipe fitted."""

import numpy as np

from fielddaemon_models.arrays import Floats, in_32_bits
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.ridge import ridge_weights

# It is fitted as if every spectrum had these faults, each as a share of the mean reflectance.
_GAIN, _STRAY_LIGHT, _TILT, _BACKING = 0.1, 0.05, 0.05, 0.1
_SHIFT_NM = 2.0
_NOISE, _NOISE_NM = 0.01, 6.0
_WAVES, _WAVE_NM = 0.01, 100.0


class SecondOpinion:
    """Less accurate than a good recipe on the leaves that both know, but about as good on another laboratory's.

    It ignores what differs between instruments and clips, so the two part ways when a spectrum has such a fault.
    """

    def __init__(self, spectra: Floats, y: Floats, grid: Floats) -> None:
        mean, level = spectra.mean(axis=0), np.abs(spectra).mean() + 1e-30
        step = float(np.median(np.diff(grid))) if len(grid) > 1 else _NOISE_NM
        # Bumps at this spacing and height add up to a random curve of unit variance that is smooth over _WAVE_NM.
        bumps = 0.9 * np.exp(-(((grid - np.arange(grid[0], grid[-1] + _WAVE_NM, _WAVE_NM)[:, None]) / _WAVE_NM) ** 2))
        faults = [
            _GAIN * mean,
            _STRAY_LIGHT * np.full(len(grid), level),
            _TILT * mean * np.linspace(-1, 1, len(grid)),
            # Light that passes the leaf twice: much where it is bright, and none where it absorbs.
            _BACKING * mean**3 / (np.max(mean**2) + 1e-30),
            _SHIFT_NM * np.gradient(mean, grid) if len(grid) > 1 else 0 * mean,
            *(_WAVES * level * bumps),
        ]
        rows = np.vstack([(spectra - mean) / len(y) ** 0.5, faults])
        wanted = np.r_[(y - y.mean()) / len(y) ** 0.5, np.zeros(len(faults))]
        ridge = (_NOISE * level) ** 2 * _NOISE_NM / step
        self._slopes = in_32_bits(ridge_weights(rows, wanted, ridge))[:, None]
        self._intercept = float(y.mean() - mean @ self._slopes[:, 0])

    def __call__(self, spectra: Values) -> Values:
        return spectra @ self._slopes + self._intercept
