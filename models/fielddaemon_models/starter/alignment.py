"""Read an error in the wavelength scale from a leaf's own absorption bands, and undo it."""

import numpy as np

from fielddaemon_models.arrays import Floats, in_32_bits
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.ridge import ridge_weights
from fielddaemon_models.starter.spoiling import shifted, spoiled
from fielddaemon_models.views import View, Views

_FURTHEST_NM = 12.0
# Leaves themselves move the estimate by a nm or so. One of this size is half believed.
_DOUBTFUL_NM = 3.0
_NEIGHBOURS = np.arange(-2, 3)


class Alignment:
    def __init__(self, spectra: Floats, views: Views, random: np.random.Generator) -> None:
        self._views, self._step = views, views.grid[1] - views.grid[0]
        errors = random.uniform(-_FURTHEST_NM, _FURTHEST_NM, len(spectra))
        seen = self._look(spoiled(shifted(spectra, views.grid, errors), views.grid, random, 0, 0.002))
        centred = seen - seen.mean(axis=0)
        self._slopes = in_32_bits(ridge_weights(centred, errors, 0.003 * len(seen) * centred.var()))[:, None]
        self._intercept = -float(seen.mean(axis=0) @ self._slopes[:, 0])

    def _look(self, spectra: Values) -> Values:
        # Without the ends, where a shift runs out of data.
        return self._views.of(spectra)(View("slope of SNV", 4, len(self._views.grid) - 4))

    def _error_nm(self, spectra: Values) -> Values:
        error = self._look(spectra) @ self._slopes + self._intercept
        believed = error * error * error / (error * error + _DOUBTFUL_NM**2)
        return np.minimum(np.maximum(believed, -_FURTHEST_NM), _FURTHEST_NM)

    def __call__(self, spectra: Values) -> tuple[Values, Values]:
        """The corrected spectra, by Lagrange interpolation through each band's five nearest; and the error in nm."""
        error = self._error_nm(spectra)
        step = error / -self._step
        square = step * step
        powers = np.hstack([0 * step + 1, step, square, square * step, square * square])
        weights = powers @ np.linalg.inv(np.vander(_NEIGHBOURS, increasing=True))
        bands = np.arange(spectra.shape[1])
        parts = [spectra[:, np.clip(bands + n, 0, bands[-1])] * weights[:, [i]] for i, n in enumerate(_NEIGHBOURS)]
        return sum(parts[1:], parts[0]), error
