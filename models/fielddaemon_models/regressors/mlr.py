"""Multiple linear regression."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Regressor
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.ridge import HeldOut, linear_ridge


class MLR(Regressor):
    """Least squares, meant for a few selected bands. With more bands than samples it takes the smallest weights."""

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        fit = linear_ridge(x - x.mean(axis=0), y - y.mean(), np.zeros(1), HeldOut(groups))
        self.coef_ = fit.weights
        self.intercept_ = y.mean() - x.mean(axis=0) @ self.coef_

    def forward(self, x: Values) -> Values:
        return x @ self.coef_[:, None] + self.intercept_
