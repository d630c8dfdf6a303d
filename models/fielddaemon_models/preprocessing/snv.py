"""The standard normal variate (Barnes, Dhanoa and Lister 1989)."""

from fielddaemon_models.base import Transformer
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.transforms import centred_and_spread


class SNV(Transformer):
    """Gives each spectrum a mean of 0 and a standard deviation of 1."""

    def forward(self, x: Values) -> Values:
        centred, spread = centred_and_spread(x)
        return centred / spread
