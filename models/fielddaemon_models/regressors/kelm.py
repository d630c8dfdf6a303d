"""The kernel extreme learning machine (Huang, Zhou, Ding and Zhang 2012)."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Positive, Regressor, Trial
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge
from fielddaemon_models.preprocessing.scaling import StandardScore

_WIDTHS_PER_BAND = 4.0 ** np.arange(-1, 6)
_RIDGES = np.logspace(-6, 2, 17)
_MOST_SAMPLES = 5000


def squared_distances(x: Values, centres: Floats) -> Values:
    return (x * x) @ np.ones((centres.shape[1], 1)) + (centres * centres).sum(axis=1) - x @ (2 * centres.T)


class KELM(Regressor):
    """k(x, X) (I / C + K)^-1 y on standard scores and a centred target, with k = exp(-|x - x'|^2 / S).

    What is left unset, of `C` and `S`, is chosen from a grid by the least held-out error.
    """

    C: Positive | None = None
    S: Positive | None = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        if len(x) > _MOST_SAMPLES:
            raise ModelError(f"KELM takes at most {_MOST_SAMPLES} samples: use the default recipe or an ELM.")
        self.scaler_ = StandardScore().fit(x)
        self.centres_ = self.scaler_.forward(x)
        self.intercept_ = y.mean()
        distances = squared_distances(self.centres_, self.centres_)
        ridges = np.array([1 / self.C]) if self.C else _RIDGES
        held_out = HeldOut(groups)
        fits = {
            width: KernelRidge(np.exp(-distances / width)).best(y - y.mean(), ridges, held_out)
            for width in ([self.S] if self.S else _WIDTHS_PER_BAND * x.shape[1])
        }
        self.S_ = min(fits, key=lambda width: fits[width].rmse)
        self.C_, self.weights_ = 1 / fits[self.S_].ridge, fits[self.S_].weights
        self.trials_ = [
            Trial(f"KELM, S = {width:.3g}, C = {1 / fit.ridge:.3g}", fit.rmse, width == self.S_)
            for width, fit in fits.items()
        ]

    def forward(self, x: Values) -> Values:
        kernel = np.exp(squared_distances(self.scaler_.forward(x), self.centres_) / -self.S_)
        return kernel @ self.weights_[:, None] + self.intercept_
