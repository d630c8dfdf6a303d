"""Selection by correlation coefficient."""

import numpy as np
from scipy import special

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Positive, Share, Wavelengths
from fielddaemon_models.figures import Figure, by_band
from fielddaemon_models.numerics.pls import centred
from fielddaemon_models.numerics.pls_subsets import SubsetScorer
from fielddaemon_models.selectors.search import Search


class CC(Search):
    """Keeps bands whose Pearson correlation with the target has |r| above `threshold` and p of at most `p_value`.

    Under `max_bands`, separate peaks of |r| come first: bands that are the strongest within `separation` nm.
    """

    threshold: Share = 0.0
    p_value: Share = 0.05
    separation: Positive = 20.0
    wavelengths: Wavelengths = None

    def _search(self, x: Floats, y: Floats, groups: Indices, scorer: SubsetScorer) -> tuple[Indices, int]:
        x, y = centred(x), centred(y)
        lengths = np.linalg.norm(x, axis=0) * np.linalg.norm(y)
        self.correlation_ = np.clip(y @ x / np.where(lengths > 0, lengths, np.inf), -1, 1)
        strength = np.abs(self.correlation_)
        self.p_values_ = special.betainc(max(len(y) - 2, 1) / 2, 0.5, 1 - strength**2)
        passes = (strength > self.threshold) & (self.p_values_ <= self.p_value)
        starts = np.searchsorted(self.grid_, self.grid_ - self.separation)
        ends = np.searchsorted(self.grid_, self.grid_ + self.separation, side="right")
        peaks = np.array([start + strength[start:end].argmax() for start, end in zip(starts, ends, strict=True)])
        return np.lexsort((-strength, peaks != np.arange(len(peaks)), ~passes)), int(passes.sum())

    def figures(self) -> list[Figure]:
        limits = [-self.threshold, self.threshold] if self.threshold else []
        return [
            by_band(
                "Correlation with the target", "Pearson's r", self.grid_, self.correlation_, self.bands_, "line", limits
            )
        ]
