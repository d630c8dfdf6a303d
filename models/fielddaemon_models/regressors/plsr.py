"""Partial least squares regression: what the field uses, and so the baseline in every report."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Regressor, Seed, Trial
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

    def forward(self, x: Values) -> Values:
        return x @ self.coef_[:, None] + self.intercept_
