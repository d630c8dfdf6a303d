"""The extreme learning machine (Huang, Zhu and Siew 2006)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Regressor, Seed, Trial
from fielddaemon_models.graph.tensor import Values, sigmoid
from fielddaemon_models.numerics.ridge import HeldOut, linear_ridge
from fielddaemon_models.preprocessing.scaling import StandardScore

_SIZES = range(5, 95, 5)
_RIDGES = np.logspace(-6, 2, 17)


class ELM(Regressor):
    """One layer of random sigmoid units on standard scores, with output weights by least squares.

    What is left unset, of `hidden` (5 to 90 units) and `ridge`, is chosen by the least held-out error.
    """

    hidden: Annotated[Count, Field(le=5000)] | None = None
    ridge: Annotated[float, Field(ge=0)] | None = None
    random_state: Seed = 0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.scaler_ = StandardScore().fit(x)
        sizes = [self.hidden] if self.hidden else _SIZES
        drawn = np.random.default_rng(self.random_state).uniform(-1, 1, (x.shape[1] + 1, max(sizes)))
        # Scaled so that the units work in their curved range, however many bands there are.
        self.input_weights_, self.biases_ = drawn[1:] * np.sqrt(3 / x.shape[1]), drawn[0]
        units = self._units(x)
        centred = units - units.mean(axis=0)
        ridges = _RIDGES if self.ridge is None else np.array([self.ridge])
        held_out = HeldOut(groups)
        fits = {size: linear_ridge(centred[:, :size], y - y.mean(), ridges, held_out) for size in sizes}
        best = min(fits, key=lambda size: fits[size].rmse)
        self.trials_ = [Trial(f"ELM, {size} units", fit.rmse, size == best) for size, fit in fits.items()]
        self.input_weights_, self.biases_ = self.input_weights_[:, :best], self.biases_[:best]
        self.output_weights_ = fits[best].weights
        self.intercept_ = y.mean() - units[:, :best].mean(axis=0) @ self.output_weights_

    def _units(self, x: Values) -> Values:
        return sigmoid(self.scaler_.forward(x) @ self.input_weights_ + self.biases_)

    def forward(self, x: Values) -> Values:
        return self._units(x) @ self.output_weights_[:, None] + self.intercept_
