"""What the procedure produces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fielddaemon_drivers.fieldspec import Scan, reflectance


@dataclass(frozen=True)
class Fault:
    """Why a scan does not count: a flag for programs, and for people the cause and what to do."""

    flag: str
    reason: str


@dataclass(frozen=True)
class Reference:
    id: str  # of its journal entry
    dark: Scan
    white: Scan
    drift_sign: int

    def reflectance(self, scan: Scan) -> NDArray[np.float64]:
        return reflectance(scan, self.white, self.dark, self.drift_sign)


@dataclass(frozen=True)
class Reading:
    """A judged scan. It has reflectance exactly if it has no faults."""

    scan: Scan
    faults: tuple[Fault, ...]
    reference: Reference | None = None
    reference_age_s: float | None = None
    reflectance: NDArray[np.float64] | None = None
