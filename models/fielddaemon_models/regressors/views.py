"""The ways of looking at a reflectance spectrum that the default model tries.

Every view ignores overall brightness. That costs no accuracy on real leaves, and makes the model indifferent to a
drifting lamp, an ageing panel, and (after splice correction) any one detector's gain.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats
from fielddaemon_models.graph.tensor import Values, row_mean
from fielddaemon_models.preprocessing.savitzky_golay import polynomial_filter
from fielddaemon_models.preprocessing.snv import centred_and_spread

# The whole range; chlorophyll; all pigments and leaf structure; water and dry matter; protein.
_REGIONS_NM = [(0, np.inf), (500, 780), (0, 1000), (1450, np.inf), (2000, np.inf)]
_FEWEST_BANDS = 10
# Reflectance below this share of the spectrum's mean is mostly noise, which a logarithm would magnify.
_FLOOR = 0.02


class View(NamedTuple):
    form: str
    start: int
    stop: int


class Views:
    """The views that suit one wavelength grid."""

    def __init__(self, grid: Floats) -> None:
        self.grid = grid
        self.slope = polynomial_filter(grid, 5, 2, 1)
        self.curvature = polynomial_filter(grid, 7, 2, 2)
        bounds = dict.fromkeys(tuple(np.searchsorted(grid, region).tolist()) for region in _REGIONS_NM)
        regions = [(start, stop) for start, stop in bounds if stop - start >= _FEWEST_BANDS]
        self.all = [View(form, *region) for region in regions for form in _FORMS if form != "reflectance"]
        if not regions:
            # A handful of bands has no shape to differentiate, and cannot spare its brightness.
            self.all = [View(form, 0, len(grid)) for form in ("reflectance", "absorbance")]

    def label(self, view: View) -> str:
        return f"{view.form}, {self.grid[view.start]:.0f}-{self.grid[view.stop - 1]:.0f} nm"

    def of(self, x: Values) -> Callable[[View], Values]:
        """A function from a view to the spectra in that view. Work that views share is done once."""
        spectra = _Spectra(x, self)
        regions: dict[tuple[int, int], _Region] = {}

        def look(view: View) -> Values:
            region = regions.setdefault(view[1:], _Region(x, slice(view.start, view.stop)))
            return _FORMS[view.form](spectra, region)

        return look


class _Spectra:
    def __init__(self, x: Values, views: Views) -> None:
        self._x, self._views = x, views

    @cached_property
    def _positive(self) -> Values:
        return np.maximum(self._x, _FLOOR * np.maximum(row_mean(self._x), 1e-9))

    @cached_property
    def log(self) -> Values:
        return np.log(self._positive)

    @cached_property
    def slope(self) -> Values:
        return self._views.slope(self._x)

    @cached_property
    def curvature(self) -> Values:
        return self._views.curvature(self._x)

    @cached_property
    def log_slope(self) -> Values:
        return self._views.slope(self.log)

    @cached_property
    def inverse_slope(self) -> Values:
        return self._views.slope(1 / self._positive)


class _Region:
    def __init__(self, x: Values, bands: slice) -> None:
        self._bands = bands
        self.x = self.cut(x)

    def cut(self, values: Values) -> Values:
        return values[:, self._bands]

    @cached_property
    def mean(self) -> Values:
        return np.maximum(row_mean(self.x), 1e-9)

    @cached_property
    def spread(self) -> Values:
        return centred_and_spread(self.x)[1]


_FORMS: dict[str, Callable[[_Spectra, _Region], Values]] = {
    "reflectance": lambda spectra, region: region.x,
    "SNV": lambda spectra, region: (region.x - region.mean) / region.spread,
    "absorbance": lambda spectra, region: row_mean(region.cut(spectra.log)) - region.cut(spectra.log),
    "slope / mean": lambda spectra, region: region.cut(spectra.slope) / region.mean,
    "slope of SNV": lambda spectra, region: region.cut(spectra.slope) / region.spread,
    "slope of absorbance": lambda spectra, region: region.cut(spectra.log_slope),
    "slope of mean / R": lambda spectra, region: region.cut(spectra.inverse_slope) * region.mean,
    "curvature / mean": lambda spectra, region: region.cut(spectra.curvature) / region.mean,
    "curvature of SNV": lambda spectra, region: region.cut(spectra.curvature) / region.spread,
}
