"""Put every band on a common scale, learned from the training rows."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Transformer
from fielddaemon_models.graph.tensor import Values


def reciprocal_spread(spread: Floats, x: Floats) -> Floats:
    """1 / spread, or 0 for a column that varies only by rounding: it says nothing, and must not be magnified."""
    varies = spread > 1e-12 * np.abs(x[0])
    gain: Floats = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return gain


class StandardScore(Transformer):
    """Each band to a mean of 0 and a standard deviation of 1."""

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.mean_ = x.mean(axis=0)
        self.gain_ = reciprocal_spread(x.std(axis=0), x)

    def forward(self, x: Values) -> Values:
        return (x - self.mean_) * self.gain_


class MinMax(Transformer):
    """Each band's training range to `low` .. `high`."""

    low: float = 0.0
    high: float = 1.0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.least_ = x.min(axis=0)
        self.gain_ = (self.high - self.low) * reciprocal_spread(np.ptp(x, axis=0), x)

    def forward(self, x: Values) -> Values:
        return (x - self.least_) * self.gain_ + self.low
