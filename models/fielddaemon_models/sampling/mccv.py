"""Outlier removal by Monte Carlo cross-validation (Cao et al. 2010)."""

from typing import Annotated

import numpy as np
import pydantic

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Positive, RowFilter, Seed, Several, Share, Trial
from fielddaemon_models.figures import UNIT, Figure, Kind, Series
from fielddaemon_models.numerics.folds import resample_masks
from fielddaemon_models.numerics.pls import centred, resampled

# The standard deviation of normal values, over their median absolute deviation.
_NORMAL = 1.4826


class MCCV(RowFilter):
    """Fits PLS to many random shares of the groups, and collects each sample's errors from the fits that left it out.

    A large mean error marks a wrong reference value, and a large spread an odd spectrum. Samples beyond `cutoff`
    robust standard deviations in either go, worst first, up to `most_removed` of all.
    """

    resamples: Several = 1000
    share: Share = 0.8
    components: Count = 10
    cutoff: Positive = 3.0
    most_removed: Annotated[float, pydantic.Field(ge=0, le=0.5)] = 0.1
    random_state: Seed = 0

    def _outliers(self, x: Floats, y: Floats, groups: Indices) -> Indices:
        fitted = resample_masks(groups, self.resamples, self.share, np.random.default_rng(self.random_state))
        most = max(1, min(self.components, x.shape[1], int(fitted.sum(axis=1).min()) - 1))
        sums, squares = np.zeros((2, most, len(y)))
        for batch, fit in resampled(centred(x), y, fitted, most):
            misses = fit.predictions()
            misses -= y
            misses *= (~fitted[batch, None]).astype(np.float64)
            sums += misses.sum(axis=0)
            squares += np.einsum("mcs,mcs->cs", misses, misses)
        times = (~fitted).sum(axis=0)
        best = int(np.argmin(squares.sum(axis=1)))
        self.components_ = best + 1
        self.mean_ = sums[best] / np.maximum(times, 1)
        self.spread_ = np.sqrt(np.maximum(squares[best] / np.maximum(times, 1) - self.mean_**2, 0))

        self.judged_ = judged = np.flatnonzero(times > 1)
        removed = judged[self._extreme(judged, y)][: int(self.most_removed * len(y))] if len(judged) else judged
        label = f"MCCV, {len(removed)} of {len(y)} samples removed"
        self.trials_ = [Trial(label, float(np.sqrt(squares[best].sum() / times.sum())), 1)]
        return removed

    def figures(self) -> list[Figure]:
        def points(name: str, kind: Kind, rows: Indices) -> Series:
            return Series(name, kind, self.mean_[rows], self.spread_[rows], rows=rows)

        series = [
            points("Kept", "points", np.setdiff1d(self.judged_, self.removed_)),
            points("Removed", "removed", self.removed_),
        ]
        caption = (
            "Each sample's errors when left out. A large mean marks a wrong value, and a large spread an odd spectrum."
        )
        return [Figure("Mean against spread", f"Mean error{UNIT}", f"SD of the errors{UNIT}", series, caption)]

    def _extreme(self, rows: Indices, y: Floats) -> Indices:
        """Positions among `rows`, worst first."""
        # Errors this small are rounding, however they compare with each other.
        rounding = 1e-6 * y.std() + 1e-12 * np.abs(y).max() + 1e-300
        # Spreads are skewed, and their logarithms nearly normal.
        mean, spread = self.mean_[rows], np.log(np.maximum(self.spread_[rows], rounding))
        score = np.maximum(np.abs(_robust_score(mean, rounding)), _robust_score(spread, 0.1))
        return np.argsort(-score, kind="stable")[: np.count_nonzero(score > self.cutoff)]


def _robust_score(values: Floats, least_scale: float) -> Floats:
    deviations: Floats = values - np.median(values)
    return deviations / max(_NORMAL * float(np.median(np.abs(deviations))), least_scale)
