"""The standard normal variate (Barnes, Dhanoa and Lister 1989)."""

import numpy as np

from fielddaemon_models.base import Transformer
from fielddaemon_models.graph.tensor import Values, row_mean


def centred_and_spread(x: Values) -> tuple[Values, Values]:
    """Each spectrum less its mean, and its standard deviation, which is never quite zero."""
    centred = x - row_mean(x)
    return centred, np.sqrt(np.maximum(row_mean(centred * centred), 1e-30))


class SNV(Transformer):
    """Gives each spectrum a mean of 0 and a standard deviation of 1."""

    def forward(self, x: Values) -> Values:
        centred, spread = centred_and_spread(x)
        return centred / spread
