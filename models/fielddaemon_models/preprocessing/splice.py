"""Remove the steps where a spectrometer changes detector."""

from typing import ClassVar

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.base import Transformer, Wavelengths
from fielddaemon_models.graph.tensor import Values

# Bands this close to a splice may belong to either detector, or be a blend of both after resampling.
_GUARD_NM = 3.0
_FIT_NM = 10.0
# A range that ends sooner after a splice is one detector's, such as a HandHeld's 325-1075 nm.
_SHORTEST_DETECTOR_NM = 80.0
_DARKEST = 1e-3


class SpliceCorrection(Transformer):
    """Scales each detector's stretch to meet the one before, and drops the bands within 3 nm of each splice.

    The level on each side comes from a straight line through its nearest 10 nm. Scaling cannot make reflectance
    negative, and leaves a spectrum without a step as it was, so all of an ASD's possible splices are treated.
    """

    cleans: ClassVar[bool] = True

    splices: tuple[float, ...] = (1000.0, 1800.0, 1830.0)
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        grid = self.grid_
        reach = max(_FIT_NM, 2.5 * float(np.median(np.diff(grid)))) if len(grid) > 1 else _FIT_NM
        self.kept_ = np.ones(len(grid), bool)
        levels, splices = [], []
        for splice in sorted(self.splices):
            if min(splice - grid[0], grid[-1] - splice) < _SHORTEST_DETECTOR_NM or reach > 3 * _FIT_NM:
                continue
            offset = grid - (splice + 0.5)
            sides = [(sign * offset > _GUARD_NM) & (sign * offset < _GUARD_NM + reach) for sign in (-1, 1)]
            if min(side.sum() for side in sides) >= 2:
                levels.append(np.column_stack([_line_at_zero(offset, side) for side in sides]))
                splices.append(splice)
                self.kept_ &= np.abs(offset) > _GUARD_NM
        self.levels_ = levels
        self.starts_ = np.searchsorted(grid[self.kept_], splices).tolist()

    def forward(self, x: Values) -> Values:
        bands = np.flatnonzero(self.kept_)
        first, *later = np.split(bands, self.starts_)
        parts, gain = [x[:, first]], 1.0
        for weights, stretch in zip(self.levels_, later, strict=True):
            level = np.maximum(x @ weights, _DARKEST)
            gain = gain * level[:, :1] / level[:, 1:]
            parts.append(x[:, stretch] * gain)
        return np.hstack(parts)

    def output_grid(self) -> Floats:
        return self.grid_[self.kept_]


def _line_at_zero(offset: Floats, side: Mask) -> Floats:
    """The weights that give a line's value at the splice, from the bands on one side."""
    weights = np.zeros(len(offset))
    weights[side] = np.linalg.pinv(np.vander(offset[side], 2))[1]
    return weights
