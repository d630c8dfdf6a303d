"""The 95% prediction interval, calibrated on errors that the model made on rows it had not seen."""

import math

import numpy as np
from scipy.special import stdtrit

from fielddaemon_models.arrays import Floats
from fielddaemon_models.graph.tensor import Values

COVERAGE = 0.95
# How many samples' worth of evidence it takes to believe that errors grow or shrink with the value.
_TREND_PRIOR = 20


class Interval:
    """A conformal interval whose width follows the value (errors often grow with it) and the input's novelty."""

    def __init__(self, measured: Floats, predicted: Floats, novelty: Floats) -> None:
        errors = np.abs(predicted - measured)
        # The edge of what is usual, set to flag a few real samples in a hundred.
        self._usual = 1.25 * float(np.quantile(novelty, 0.95)) + 1e-9
        self._lowest, self._highest = np.quantile(predicted, [0.02, 0.98])
        self._middle, self._trend, self._quantile = float(predicted.mean()), 0.0, 1.0
        level = (np.clip(predicted, self._lowest, self._highest) - self._middle) / (predicted.std() + 1e-300)
        relative = errors / self.half_width(predicted, novelty)
        slope = level @ (relative / (relative.mean() + 1e-300) - 1) / (level @ level + _TREND_PRIOR)
        self._trend = float(slope / (predicted.std() + 1e-300))
        self._quantile = _upper_bound(errors / self.half_width(predicted, novelty))

    def distance(self, novelty: Values) -> Values:
        """Novelty on a scale where 1 is the edge of the usual."""
        return novelty / self._usual

    def half_width(self, value: Values, novelty: Values) -> Values:
        level = np.minimum(np.maximum(value, self._lowest), self._highest) - self._middle
        distance = self.distance(novelty)
        return self._quantile * np.exp(self._trend * level) * np.sqrt(1 + 2 * distance * distance)


def _upper_bound(errors: Floats) -> float:
    rank = math.ceil((len(errors) + 1) * COVERAGE)
    if rank <= len(errors):
        return float(np.sort(errors)[rank - 1])
    # Under 19 samples no error ranks high enough, so the errors are taken to be normal.
    return float(max(errors.max(), stdtrit(len(errors), (1 + COVERAGE) / 2) * np.sqrt(np.mean(errors**2))))
