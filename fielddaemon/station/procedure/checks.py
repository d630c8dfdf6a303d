"""Is this scan what it is meant to be? Each limit lies in a wide gap between real panels and real leaves."""

import numpy as np
from numpy.typing import NDArray

from fielddaemon.station.procedure.readings import Fault, Reference
from fielddaemon_drivers.fieldspec import Scan, Settings, dark_corrected

Floats = NDArray[np.float64]

# Real panels optimise to under 100 ms. Far beyond that there is no lamp, and a reference would take hours.
LONGEST_INTEGRATION_MS = 2200
# Optimising brings every detector to about 30,000 counts.
FEWEST_WHITE_COUNTS = 1000
# Counts at 750 nm over those at 675 nm: 0.9 to 1.6 for a panel in sun or lamplight, times 2.6 up for a leaf.
STEEPEST_PANEL_RED_EDGE = 2.1
# Water leaves under 0.6 of the light at 1450 nm, in yellow leaves too. A lamp-lit panel has no dip there.
DEEPEST_PANEL_WATER_BAND = 0.65
# Leaves reflect 0.35 to 0.6 in the near infrared, and under 0.4 at 1650 nm.
DARKEST_SAMPLE, DARKEST_LIT_CLIP = 0.12, 0.005
DARKEST_PANEL, BRIGHTEST_SAMPLE = 0.75, 1.25

UNLIT = Fault("too_little_light", "Too little light reaches the fibre: switch the lamp on, and take off the cap.")
NOT_A_PANEL = Fault(
    "not_a_panel",
    "This looks like a leaf, not the white panel: put the panel in place and take the reference.",
)
PANEL = Fault("panel", "This looks like the white panel: put a leaf in its place and measure again.")
EMPTY_CLIP = Fault("empty_clip", "The clip looks empty: put a leaf in it and measure again.")
TOO_BRIGHT = Fault(
    "too_bright",
    "The sample is brighter than the white reference: put the panel in place and take a new one.",
)


def check_exposure(settings: Settings) -> Fault | None:
    return UNLIT if settings.integration_ms > LONGEST_INTEGRATION_MS else None


def check_detectors(scan: Scan) -> tuple[Fault, ...]:
    faults = []
    if scan.saturated:
        names = " and ".join(scan.saturated)
        reason = f"The light saturates {names}: shut out stray light, or take a new reference."
        faults.append(Fault("saturated", reason))
    if scan.cooler_alarms:
        names = " and ".join(scan.cooler_alarms)
        reason = f"The cooler of {names} gives an alarm: shade the instrument, and check its battery."
        faults.append(Fault("cooler_alarm", reason))
    return tuple(faults)


def check_reference(reference: Reference) -> Fault | None:
    """There is no reflectance yet, so the white is judged by its counts, whatever the lamp and the gains."""
    white = reference.white
    if faults := check_detectors(white) + check_detectors(reference.dark):
        return faults[0]
    signal = dark_corrected(white, reference.dark, reference.drift_sign)
    if any(np.percentile(signal[bands], 90) < FEWEST_WHITE_COUNTS for bands in white.instrument.segments):
        return UNLIT

    def level(low: float, high: float) -> float:
        return _level(signal, white.instrument.wavelengths, low, high)

    if level(745, 755) > STEEPEST_PANEL_RED_EDGE * level(670, 680):
        return NOT_A_PANEL
    # In sunlight, water vapour darkens 1450 nm too. But it darkens 1360 nm more, which a leaf does not.
    shoulders = min(level(1270, 1300), level(1620, 1650))
    if level(1440, 1470) < DEEPEST_PANEL_WATER_BAND * min(shoulders, level(1350, 1370)) and (
        level(1350, 1370) > DEEPEST_PANEL_WATER_BAND * shoulders
    ):
        return NOT_A_PANEL
    return None


def check_sample(reflectance: Floats, wavelengths: Floats) -> Fault | None:
    """Reject only what cannot be a sample. Whether it is a familiar one is for each model to say."""
    visible = _level(reflectance, wavelengths, 450, 680)
    near = _level(reflectance, wavelengths, 780, 900)
    shortwave = _level(reflectance, wavelengths, 1550, 1750)
    if not near >= DARKEST_LIT_CLIP:  # or NaN
        return UNLIT
    if max(visible, near) < DARKEST_SAMPLE:
        return EMPTY_CLIP
    if max(visible, near) > BRIGHTEST_SAMPLE:
        return TOO_BRIGHT
    # An instrument that stops short of the shortwave gives NaN there, and is judged without it.
    if min(visible, near) > DARKEST_PANEL and not shortwave < DARKEST_PANEL:
        return PANEL
    return None


def _level(values: Floats, wavelengths: Floats, low: float, high: float) -> float:
    """The mean between two wavelengths, of the bands that have a value."""
    band = values[wavelengths.searchsorted(low) : wavelengths.searchsorted(high, side="right")]
    band = band[np.isfinite(band)]
    return float(band.sum()) / len(band) if len(band) else np.nan
