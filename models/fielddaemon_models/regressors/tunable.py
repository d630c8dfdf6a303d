"""Regressors that an optimiser can tune."""

from fielddaemon_models.base import Regressor, Seed
from fielddaemon_models.optimisers import Optimiser


class Tunable(Regressor):
    optimiser: Optimiser | None = None
    random_state: Seed = 0

    @property
    def slow(self) -> bool:  # type: ignore[override]  # a constant in other steps
        return self.optimiser is not None
