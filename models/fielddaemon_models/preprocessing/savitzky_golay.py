"""Smoothing and derivatives by local polynomials (Savitzky and Golay 1964)."""

from typing import Annotated, Literal

from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Transformer, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.transforms import polynomial_filter


class SavitzkyGolay(Transformer):
    """A polynomial of `degree` through each `window` of bands, or its `derivative` per nm."""

    window: Annotated[Count, Field(le=1001)] = 11
    degree: Annotated[int, Field(ge=0, le=8)] = 2
    derivative: Annotated[int, Field(ge=0)] = 0
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        if self.window % 2 == 0 or not self.derivative <= self.degree < self.window:
            raise ModelError("Savitzky-Golay needs an odd window, and derivative <= degree < window.")
        self.filter_ = polynomial_filter(self.grid_, self.window, self.degree, self.derivative)

    def forward(self, x: Values) -> Values:
        return self.filter_(x)


class Derivative(Transformer):
    """The first or second derivative per nm by central differences, without smoothing."""

    order: Literal[1, 2] = 1
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.filter_ = polynomial_filter(self.grid_, 3, 2, self.order)

    def forward(self, x: Values) -> Values:
        return self.filter_(x)
