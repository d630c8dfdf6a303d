"""Apparent absorbance."""

import numpy as np

from fielddaemon_models.base import Positive, Transformer
from fielddaemon_models.graph.tensor import Values


class Absorbance(Transformer):
    """log10(1 / R). Noise can take a dark band to zero or below, so reflectance counts as at least `floor`."""

    floor: Positive = 1e-3

    def forward(self, x: Values) -> Values:
        return np.log(np.maximum(x, self.floor)) / -np.log(10)
