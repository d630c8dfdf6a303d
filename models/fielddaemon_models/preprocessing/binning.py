"""Average neighbouring bands."""

from typing import ClassVar

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Positive, Transformer, Wavelengths
from fielddaemon_models.graph.filter import Filter
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.grid import runs


class Binning(Transformer):
    """Means over bins of about `width` nm. An ASD reports every nm but resolves 3 to 10, so little is lost."""

    cleans: ClassVar[bool] = True

    width: Positive = 6.0
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        sizes: list[int] = []
        for run in runs(self.grid_):
            count = run.stop - run.start
            step = np.diff(self.grid_[run]).mean() if count > 1 else self.width
            size = min(count, max(1, round(self.width / step)))
            # What is left over joins the last bin, since a bin of one or two bands would be noisy.
            sizes += [size] * (count // size - 1) + [size + count % size]
        bins = np.repeat(np.arange(len(sizes)), sizes)
        self.filter_ = Filter(np.arange(len(bins)), bins, 1 / np.array(sizes)[bins], len(bins))

    def forward(self, x: Values) -> Values:
        return x if self.filter_.matrix.shape[1] == len(self.grid_) else self.filter_(x)

    def output_grid(self) -> Floats:
        centres: Floats = self.filter_(self.grid_[None])[0].round(6)
        return centres
