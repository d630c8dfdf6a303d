"""Multiplicative scatter correction (Geladi, MacDougall and Martens 1985)."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Transformer
from fielddaemon_models.graph.tensor import Values


class MSC(Transformer):
    """Regresses each spectrum on the training mean m as a + b m, and returns (x - a) / b."""

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.line_ = np.linalg.pinv(np.vander(x.mean(axis=0), 2)).T

    def forward(self, x: Values) -> Values:
        line = x @ self.line_
        slope, intercept = line[:, :1], line[:, 1:]
        return (x - intercept) / np.where(np.abs(slope) <= 1e-12, 1.0, slope)
