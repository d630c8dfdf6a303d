"""How far an input is from the training data.

`forward` gives two columns. *Novelty* is a fine measure, which widens the interval. *Excess* is a coarse one: above
1, the input is not the kind of thing that the model knows, and gets no value.
"""

import functools
from collections.abc import Sequence

import numpy as np

from fielddaemon_models.arrays import Floats, in_32_bits
from fielddaemon_models.graph.tensor import Values, row_mean
from fielddaemon_models.numerics.transforms import binning_filter

_COMPONENTS = 8
_BIN_NM = 6.0
_ROWS_EXAMINED = 1000
# Differences in shape below this share of the spectrum's size never count against it.
_HARMLESS = 0.02
# Real leaves of any species stay below 9 on the coarse distance; panels, soil and empty clips start at 13.
_FURTHEST_SHAPE = 10.0
# Half a leaf is 0.4 to 0.64 times as bright as a whole one, and whole ones are 0.8 to 1.2 times their mean.
_BRIGHTNESS_ALLOWED = (0.65, 1.45)
# A factor may lie this share of its training range beyond that range, and further by this over the number of samples.
_FACTOR_MARGIN, _FEW_SAMPLES_MARGIN = 0.25, 5.0


class SpectralDomain:
    """Splits a spectrum into its brightness and its shape, and compares each with the training spectra's."""

    def __init__(self, x: Floats, grid: Floats, curated: bool = False) -> None:
        """A `curated` set holds no mistakes to leave out, and its extremes of brightness allow nothing more."""
        x = x[:: 1 + len(x) // _ROWS_EXAMINED]
        self._binning = binning_filter(grid, _BIN_NM)
        spectra = self._binned(x) if curated else _without_strays(self._binned(x))
        typical = np.maximum(np.median(spectra, axis=0), 0) + 1e-9
        # Brightness is read where samples differ least: for leaves, the near-infrared plateau.
        steadiness = (np.median(np.abs(spectra / typical - 1), axis=0) + 0.01) ** -4
        self._meter = in_32_bits(steadiness / steadiness.sum() / typical)[:, None]
        brightness, shapes = self._split(spectra)
        self._darkest, self._brightest = _BRIGHTNESS_ALLOWED
        if not curated:
            self._darkest = _lowest_allowed(brightness[:, 0], self._darkest)
            self._brightest = 1 / _lowest_allowed(1 / brightness[:, 0], 1 / self._brightest)
        lit = self._lighting(brightness)[:, 0] <= 1
        brightness, shapes = brightness[lit], shapes[lit]
        self._mean = in_32_bits(shapes.mean(axis=0))
        centred = shapes - self._mean
        count = max(1, min(_COMPONENTS, len(centred) // 4, centred.shape[1] // 2))
        self._axes = in_32_bits(np.linalg.svd(centred, full_matrices=False)[2][:count].T)
        *variances, leftover, brightness_variance = self._squares(brightness, shapes).mean(axis=0)
        size = self._mean @ self._mean
        fine = np.r_[np.multiply(variances, count), leftover, count * brightness_variance] + 1e-6 * size / len(typical)
        coarse = (np.r_[variances, 0, np.inf] + _HARMLESS**2 * size) * _FURTHEST_SHAPE**2
        self._weights = 1 / np.column_stack([fine, coarse])

    def _binned(self, x: Values) -> Values:
        return x if self._binning.matrix.shape[1] == x.shape[1] else self._binning(x)

    def _split(self, spectra: Values) -> tuple[Values, Values]:
        brightness = np.maximum(spectra @ self._meter, 1e-6)
        return brightness, spectra / brightness

    def _lighting(self, brightness: Values) -> Values:
        return np.maximum(self._darkest / brightness, brightness / self._brightest)

    def _squares(self, brightness: Values, shapes: Values) -> Values:
        """The square of each principal score, of what they leave unexplained, and of log brightness."""
        centred = shapes - self._mean
        scores = centred @ self._axes
        explained = scores * scores
        leftover = row_mean(centred * centred) * len(self._mean) - row_mean(explained) * self._axes.shape[1]
        level = np.log(brightness)
        return np.hstack([explained, np.abs(leftover), level * level])

    def brightness(self, x: Values) -> Values:
        """As a multiple of the training spectra's median."""
        return self._split(self._binned(x))[0]

    def forward(self, x: Values) -> Values:
        brightness, shapes = self._split(self._binned(x))
        distances = np.sqrt(self._squares(brightness, shapes) @ self._weights)
        return np.hstack([distances[:, :1], np.maximum(distances[:, 1:], self._lighting(brightness))])


def _lowest_allowed(brightness: Floats, limit: float) -> float:
    """Training rows that vary more allow more: twice as far as the darkest, on a logarithmic scale.

    A row that the others would have refused, such as a half-covered clip, moves nothing.
    """
    bulk = np.quantile(brightness, 0.1, method="higher")
    for level in np.sort(brightness)[::-1]:
        if level >= min(limit, bulk):
            limit = min(limit, level**2)
    return limit


def _without_strays(spectra: Floats) -> Floats:
    """A panel or an empty clip among the training rows must not teach the check to accept them."""
    shapes = spectra / (np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-12)
    distance = np.linalg.norm(shapes - np.median(shapes, axis=0), axis=1)
    kept: Floats = spectra[distance <= max(3 * np.quantile(distance, 0.9), 0.2)]
    return kept


class FactorDomain:
    """Refuses text that training never saw, a number well beyond its training range, and a first negative one."""

    def __init__(self, x: Floats, levels: Sequence[int]) -> None:
        self._mean, self._spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
        text = np.array(levels) > 0
        self._numeric = (~text / max((~text).sum(), 1))[:, None]
        margin = np.where(text, 0.5, (_FACTOR_MARGIN + _FEW_SAMPLES_MARGIN / len(x)) * np.ptp(x, axis=0))
        least = np.where(text | (x.min(axis=0) < 0), -np.inf, 0)
        low, high = np.maximum(x.min(axis=0) - margin, least), x.max(axis=0) + margin
        self._middle, self._reach = (low + high) / 2, (high - low) * (0.5 + 1e-9) + 1e-12

    def forward(self, x: Values) -> Values:
        scores = (x - self._mean) / self._spread
        beyond = np.abs(x - self._middle) / self._reach
        excess = functools.reduce(np.maximum, (beyond[:, [column]] for column in range(len(self._mean))))
        return np.hstack([np.sqrt((scores * scores) @ self._numeric), excess])
