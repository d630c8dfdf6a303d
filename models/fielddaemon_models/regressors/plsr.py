"""Partial least squares regression: what the field uses, and so the baseline in every report."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Regressor, Seed, Trial
from fielddaemon_models.figures import WAVELENGTH, Figure, Series, error_curve
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.folds import held_out_masks
from fielddaemon_models.numerics.pls import pls_paths


class PLSR(Regressor):
    """Bands are centred but not scaled. Without `components`, 5-fold cross-validation chooses from 1 to 20."""

    components: Count | None = None
    random_state: Seed = 0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        everything = np.ones((1, len(y)), bool)
        most = min(self.components or 20, x.shape[1], len(y) - 1)
        held = everything[:0] if self.components else held_out_masks(groups, 5, self.random_state)
        coefficients, predictions = pls_paths(x, y, np.vstack([everything, ~held]), most)
        self.components_ = most
        if len(held):
            rmse = np.sqrt(np.mean(((predictions[:, 1:] * held).sum(axis=1) - y) ** 2, axis=1))
            self.components_ = int(np.argmin(rmse)) + 1
            self.trials_ = [
                Trial(f"PLSR, {count} components", error, count == self.components_)
                for count, error in enumerate(rmse, 1)
            ]
        self.coef_ = coefficients[self.components_ - 1, 0]
        self.intercept_ = y.mean() - x.mean(axis=0) @ self.coef_
        self.vip_ = _vip(x, y, predictions[: self.components_, 0])

    def figures(self) -> list[Figure]:
        counts, errors = np.arange(len(self.trials_)) + 1, [each.rmse for each in self.trials_]
        return (
            [error_curve("Error by number of components", "Components", counts, errors, self.components_ - 1)]
            if errors
            else []
        )

    def input_figures(self) -> list[Figure]:
        vip = [Series("", "line", self.grid_, self.vip_), Series("VIP = 1", "limit", self.grid_[[0, -1]], [1, 1])]
        coefficients = [Series("", "line", self.grid_, self.coef_)]
        caption = f"For the inputs after the recipe's other steps. The intercept is {self.intercept_:.10g}."
        return [
            Figure("Variable importance in projection", WAVELENGTH, "VIP", vip, "Above 1 is more than an equal share."),
            Figure("PLSR's coefficients", WAVELENGTH, "Coefficient", coefficients, caption),
        ]

    def forward(self, x: Values) -> Values:
        return x @ self.coef_[:, None] + self.intercept_


def _vip(x: Floats, y: Floats, fitted: Floats) -> Floats:
    """From the fitted values with 1, 2, ... components. A component's weights are Xᵀ times the residuals before it."""
    residuals = y - np.vstack([np.full(len(y), y.mean()), fitted])
    explained = np.maximum(-np.diff(np.vecdot(residuals, residuals)), 0)
    # The residuals sum to zero, so the bands need no centring.
    weights = (residuals[:-1] @ x) ** 2
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    vip: Floats = np.sqrt(x.shape[1] * (explained @ shares) / (explained.sum() + 1e-300))
    return vip
