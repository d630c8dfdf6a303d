"""Turn text factors into numbers that imply no order."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Transformer
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.transforms import one_hot


class EncodeFactors(Transformer):
    """`levels` has one entry a column: 0 for a number, which passes through, or how many values a text factor has.

    A text factor arrives as its level's position, and leaves as one column of 0 or 1 for each level.
    """

    levels: tuple[int, ...] = ()

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.levels_ = self.levels or (0,) * x.shape[1]

    def forward(self, x: Values) -> Values:
        return one_hot(x, self.levels_)

    def output_grid(self) -> Floats:
        return np.repeat(self.grid_, np.maximum(self.levels_, 1))
