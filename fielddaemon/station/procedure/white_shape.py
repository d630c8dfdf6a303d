"""The marks that a leaf or water leaves in a white's counts.

The lamp's spectrum and the detectors' response are unknown, but smooth over these bands. Chlorophyll's red edge and
water's band at 1930 nm are not. So the logarithm of the counts is fitted as a polynomial plus the mark, and the
mark's size is a change of about that fraction in the light.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fielddaemon.station.procedure.readings import Curve


class _Mark:
    def __init__(self, bands: Sequence[int], shape: ArrayLike, degree: int) -> None:
        self._bands = bands
        smooth = np.vander((np.array(bands) - np.mean(bands)) / 100, degree + 1)
        self._weights = np.linalg.pinv(np.column_stack([shape, smooth]))[0]

    def size(self, signal: Curve) -> float:
        return round(float(self._weights @ np.log([max(signal.level(nm - 4, nm + 4), 1) for nm in self._bands])), 4)

    def spans(self, splices: Sequence[float]) -> bool:
        return any(self._bands[0] - 4 <= splice < self._bands[-1] + 4 for splice in splices)


# Below 660 nm, real instruments have the seam of a filter.
_EDGE_NM = range(660, 801, 5)
_RED_EDGE = _Mark(_EDGE_NM, 1 / (1 + np.exp((712 - np.array(_EDGE_NM)) / 11)), degree=3)
# Sunlight is smooth only between the bands of oxygen and water vapour.
_RED_EDGE_IN_SUN = _Mark((665, 677, 750, 778, 860), (0, 0, 1, 1, 1), degree=2)
# Liquid water's absorption per cm, every 10 nm from 1840 nm (Feret et al. 2017, PROSPECT-D).
_WATER = 10, 11, 14, 21, 35, 64, 97, 119, 129, 130, 126, 117, 107, 96, 86, 77, 69, 62, 56, 51, 46, 42, 39, 35, 33
_WATER_1930 = _Mark(range(1840, 2081, 10), -np.array(_WATER) / max(_WATER), degree=2)
_WATER_1450 = _Mark((1290, 1450, 1600), (0, -1, 0), degree=1)


@dataclass(frozen=True)
class WhiteShape:
    sunlit: bool
    red_edge: float
    # None where water vapour or a splice hides the band. A thin film shows at 1930 nm. Drops are too thick for
    # that, since they darken all of SWIR2 alike, and show at 1450 nm.
    water_1930: float | None
    water_1450: float | None

    @staticmethod
    def of(signal: Curve, splices: Sequence[float]) -> "WhiteShape":
        # The air's oxygen takes half of the sunlight at 761 nm, and its vapour nearly all at 1850 nm.
        sunlit = signal.level(759, 764) < 0.9 * min(signal.level(748, 754), signal.level(772, 778))
        vapour = sunlit or signal.level(1840, 1860) < 0.3 * signal.level(2060, 2100)
        water = (None if vapour or mark.spans(splices) else mark.size(signal) for mark in (_WATER_1930, _WATER_1450))
        return WhiteShape(sunlit, (_RED_EDGE_IN_SUN if sunlit else _RED_EDGE).size(signal), *water)
