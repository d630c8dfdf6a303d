"""What the procedure produces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fielddaemon_drivers.fieldspec import Scan, reflectance

Floats = NDArray[np.float64]


class Curve(NamedTuple):
    """Values by wavelength, in nm and rising. A band without a value is NaN."""

    wavelengths: Floats
    values: Floats

    @staticmethod
    def mean(curves: Sequence["Curve"]) -> "Curve":
        """Of curves on one grid."""
        if len(curves) == 1:
            return curves[0]
        return Curve(curves[0].wavelengths, np.mean([curve.values for curve in curves], axis=0))

    def times(self, other: "Curve") -> "Curve":
        """Bands beyond the other's range lose their value."""
        return Curve(self.wavelengths, self.values * np.interp(self.wavelengths, *other, left=np.nan, right=np.nan))

    def between(self, low: float, high: float) -> Floats:
        return self.values[self.wavelengths.searchsorted(low) : self.wavelengths.searchsorted(high, side="right")]

    def level(self, low: float, high: float) -> float:
        """The mean between two wavelengths, of the bands that have a value."""
        band = self.between(low, high)
        band = band[np.isfinite(band)]
        return float(band.sum()) / len(band) if len(band) else np.nan


@dataclass(frozen=True)
class ScanFault:
    """Why a scan does not count: a flag for programs, and for people the cause and what to do."""

    flag: str
    reason: str


@dataclass(frozen=True)
class Reference:
    id: str  # of its journal entry
    dark: Scan
    white: Scan
    drift_sign: int

    def reflectance(self, scan: Scan) -> Floats:
        return reflectance(scan, self.white, self.dark, self.drift_sign)


@dataclass(frozen=True)
class Reading:
    """A scan, judged by the state of the instrument. It has reflectance exactly if it has no faults."""

    scan: Scan
    faults: tuple[ScanFault, ...]
    reference: Reference | None = None
    reference_age_s: float | None = None
    reflectance: Curve | None = None
