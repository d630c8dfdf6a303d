"""Competitive adaptive reweighted sampling (Li et al. 2009)."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Several, Share
from fielddaemon_models.numerics.folds import resample_masks
from fielddaemon_models.numerics.pls_subsets import SubsetScorer
from fielddaemon_models.selectors.search import Search, best_first


class CARS(Search):
    """Each run fits PLS to a random share of the samples, and thins the bands by the size of their coefficients.

    The number allowed falls exponentially from all to two, and those are drawn again with that size as their weight.
    Keeps the run of least error among those within `max_bands`.
    """

    runs: Several = 50
    share: Share = 0.8

    def _search(self, x: Floats, y: Floats, groups: Indices, scorer: SubsetScorer) -> tuple[Indices, int]:
        rng = np.random.default_rng(self.random_state)
        count = x.shape[1]
        bands = np.arange(count)
        subsets = np.zeros((self.runs, count), bool)
        allowed = np.geomspace(count, min(2, self.max_bands or 2), self.runs).round().astype(int)
        for run, fitted in enumerate(resample_masks(groups, self.runs, self.share, rng)):
            weights = np.abs(scorer.coefficients_from(bands, fitted))
            strongest = best_first(weights)[: allowed[run]]
            # A resample can be without information, as when its targets are all equal.
            if total := weights[strongest].sum():
                strongest = strongest[rng.multinomial(count, weights[strongest] / total) > 0]
            bands = bands[strongest]
            subsets[run, bands] = True
        self.subsets_, self.errors_ = subsets, scorer.errors(subsets)
        within = subsets.sum(axis=1) <= (self.max_bands or count)
        # Of equal errors, the last has the fewest bands.
        kept = np.flatnonzero(subsets[::-1][np.where(within, self.errors_, np.inf)[::-1].argmin()])
        return kept, len(kept)
