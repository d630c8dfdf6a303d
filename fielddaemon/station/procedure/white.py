"""Is this the lit white panel? There is no reflectance yet, so it is judged by its counts, whatever the lamp."""

from typing import NamedTuple

import numpy as np

from fielddaemon.station.procedure.checks import UNLIT, check_detectors
from fielddaemon.station.procedure.readings import Curve, Fault, Reference
from fielddaemon_drivers.fieldspec import Settings, dark_corrected

# Real panels optimise to 8 to 272 ms. Far beyond that there is no light, and a reference would take hours.
LONGEST_INTEGRATION_MS = 2200
# Optimising aims at about 30,000 counts, but a weak lamp may leave the SWIR detectors far short.
FEWEST_COUNTS = (1000, 100, 100)
# Counts at 750 nm over those at 675 nm: 0.9 to 1.6 for a panel in sun or lamplight, times 2.6 up for a leaf.
STEEPEST_RED_EDGE = 2.1
# Water leaves under 0.6 of the light at 1450 nm, in yellow leaves too. A lamp-lit panel has no dip there.
DEEPEST_WATER_BAND = 0.65
# Against the last white under a steady lamp: a tenth of a leaf steepens the red edge by 5%, and a clip's black
# backing gives a thirtieth of the light.
MOST_STEEPENING, MOST_DIMMING = 1.04, 0.3
# With no earlier white to go by, one that needs longer than this is more likely the backing than a panel.
LONGEST_FIRST_MS = 600

NOT_A_PANEL = Fault(
    "not_a_panel", "This looks like a leaf, not the white panel: put the panel in place and take the reference."
)
_AGAIN = "and take the reference again (the same result twice is taken for a change of lamp)."
DIMMER = Fault("too_little_light", f"This is too dim for the white panel: put the panel in the clip, {_AGAIN}")
LEAFIER = Fault("not_a_panel", f"Part of a leaf seems to cover the panel: clear the clip, {_AGAIN}")


def check_exposure(settings: Settings) -> Fault | None:
    return UNLIT if settings.integration_ms > LONGEST_INTEGRATION_MS else None


def check_reference(reference: Reference) -> Fault | None:
    if faults := check_detectors(reference.white) + check_detectors(reference.dark):
        return faults[0]
    signal = _signal(reference)
    lit = [
        np.percentile(signal.values[bands], 90) >= fewest
        for bands, fewest in zip(reference.white.instrument.segments, FEWEST_COUNTS, strict=True)
    ]
    if lit[0] and _red_edge(signal) > STEEPEST_RED_EDGE:
        return NOT_A_PANEL
    if not all(lit):
        return UNLIT
    # In sunlight, water vapour darkens 1450 nm too. But it darkens 1360 nm more, which a leaf does not.
    shoulders, vapour = min(signal.level(1270, 1300), signal.level(1620, 1650)), signal.level(1350, 1370)
    dips = signal.level(1440, 1470) < DEEPEST_WATER_BAND * min(shoulders, vapour)
    return NOT_A_PANEL if dips and vapour > DEEPEST_WATER_BAND * shoulders else None


class _Light(NamedTuple):
    per_ms: float
    red_edge: float

    def fault_against(self, earlier: "_Light") -> Fault | None:
        if self.per_ms < MOST_DIMMING * earlier.per_ms:
            return DIMMER
        return LEAFIER if self.red_edge > MOST_STEEPENING * earlier.red_edge else None


class SteadyLamp:
    """Under a lamp each white resembles the last, which shows up an empty clip or a partly covered panel."""

    def __init__(self) -> None:
        self._good: _Light | None = None
        self._doubted: _Light | None = None

    def check(self, reference: Reference) -> Fault | None:
        signal = _signal(reference)
        exposure_ms = reference.white.settings.integration_ms
        light = _Light(signal.level(600, 900) / exposure_ms, _red_edge(signal))
        if self._doubted and np.allclose(light, self._doubted, rtol=0.02):
            fault = None
        elif self._good:
            fault = light.fault_against(self._good)
        else:
            fault = DIMMER if exposure_ms > LONGEST_FIRST_MS else None
        self._good, self._doubted = (self._good, light) if fault else (light, None)
        return fault


def _signal(reference: Reference) -> Curve:
    counts = dark_corrected(reference.white, reference.dark, reference.drift_sign)
    return Curve(reference.white.instrument.wavelengths, counts)


def _red_edge(signal: Curve) -> float:
    return signal.level(745, 755) / max(signal.level(670, 680), 1)
