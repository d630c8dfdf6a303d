"""The plainest smoothing."""

from typing import Annotated

from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Transformer, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.transforms import polynomial_filter


class MovingAverage(Transformer):
    """The mean of the `window` bands around each. Windows stop at the ends and at gaps."""

    window: Annotated[Count, Field(le=1001)] = 5
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        if self.window % 2 == 0:
            raise ModelError("A moving average needs an odd window, or it would shift the spectrum.")
        self.filter_ = polynomial_filter(self.grid_, self.window, 0, 0)

    def forward(self, x: Values) -> Values:
        return self.filter_(x)
