"""Smoothing and derivatives by local polynomials (Savitzky and Golay 1964)."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Transformer, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.filter import Filter
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.grid import runs


def polynomial_filter(grid: Floats, window: int, degree: int, derivative: int) -> Filter:
    """Fits against the true wavelengths, so uneven grids come out right. Windows stop at the ends and at gaps."""
    inputs = np.zeros((len(grid), window), np.intp)
    weights = np.zeros((len(grid), window))
    for run in runs(grid):
        size = min(window, run.stop - run.start)
        terms = min(degree + 1, size)
        if derivative >= terms:
            continue
        bands = np.arange(run.start, run.stop)
        near = np.clip(bands - window // 2, run.start, run.stop - size)[:, None] + np.arange(size)
        offsets = grid[near] - grid[bands, None]
        # On an even grid nearly all windows are alike, and need solving once.
        new = np.r_[True, (offsets[1:] != offsets[:-1]).any(axis=1)]
        scale = np.abs(offsets[new]).max(axis=1, keepdims=True, initial=1e-9)
        fits = np.linalg.pinv((offsets[new] / scale)[..., None] ** np.arange(terms))
        solved = fits[:, derivative] * math.factorial(derivative) / scale**derivative
        inputs[run, :size], weights[run, :size] = near, solved[np.cumsum(new) - 1]
    return Filter(inputs, np.arange(len(grid))[:, None], weights, len(grid))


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
