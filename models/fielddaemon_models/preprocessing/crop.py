"""Keep one range of wavelengths."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import RangeLimit, Wavelengths
from fielddaemon_models.errors import ModelError


class Crop(RangeLimit):
    """The bands from `start` to `end` nm, both included.

    If it is not `required`, spectra that cover less than half of that range, and lie mostly outside it, are kept whole.
    """

    start: float = 0.0
    end: float = float("inf")
    required: bool = True
    wavelengths: Wavelengths = None

    def _select(self, x: Floats, y: Floats, groups: Indices) -> Indices:
        covered = min(self.end, self.grid_[-1]) - max(self.start, self.grid_[0])
        if not self.required and covered < min(self.end - self.start, np.ptp(self.grid_)) / 2:
            return np.arange(len(self.grid_))
        bands = np.flatnonzero((self.grid_ >= self.start) & (self.grid_ <= self.end))
        if not len(bands):
            raise ModelError(
                f"The recipe keeps {self.start:g}-{self.end:g} nm, but the spectra cover "
                f"{self.grid_[0]:g}-{self.grid_[-1]:g} nm: give train another --range."
            )
        return bands
