"""Give spectra the small faults by which instruments and clips differ, so that a model learns to ignore them."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, shift

from fielddaemon_models.arrays import Floats


def shifted(spectra: Floats, grid: Floats, nm: Floats) -> Floats:
    """Each row as read that many nm further on."""
    steps = -nm / (grid[1] - grid[0])
    return np.array([shift(row, step, mode="nearest") for row, step in zip(spectra, steps, strict=True)])


def spoiled(spectra: Floats, grid: Floats, random: np.random.Generator, shift_nm: float, noise: float) -> Floats:
    def amount(size: float) -> Floats:
        return random.normal(0, size, (len(spectra), 1))

    x = shifted(spectra, grid, amount(shift_nm)[:, 0])
    backing, blur = np.abs(amount(0.1)) * x**3, np.abs(amount(0.2)) * (gaussian_filter1d(x, 1.5, axis=1) - x)
    panel = gaussian_filter1d(random.normal(size=x.shape), 30, axis=1)
    gain, stray_light = np.exp(amount(0.035) + 0.01 * panel / panel.std()), amount(0.004)
    # Detectors grow noisier toward 2400 nm.
    scatter = amount(noise) * np.interp(grid, [1900, 2400], [1, 3.5]) * random.normal(size=x.shape)
    return np.asarray((x + backing + blur) * gain + stray_light + scatter)
