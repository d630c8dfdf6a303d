"""Average neighbouring bands."""

from typing import ClassVar

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Positive, Transformer, Wavelengths
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.transforms import binning_filter


class Binning(Transformer):
    """Means over bins of about `width` nm. An ASD reports every nm but resolves 3 to 10, so little is lost."""

    cleans: ClassVar[bool] = True

    width: Positive = 6.0
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.filter_ = binning_filter(self.grid_, self.width)

    def forward(self, x: Values) -> Values:
        return x if self.filter_.matrix.shape[1] == len(self.grid_) else self.filter_(x)

    def output_grid(self) -> Floats:
        centres: Floats = self.filter_(self.grid_[None])[0].round(6)
        return centres
