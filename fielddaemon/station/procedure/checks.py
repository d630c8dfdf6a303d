"""Is this scan what it is meant to be? Each limit lies in a wide gap between real panels and real leaves."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.station.procedure.placement import LeafLevels, is_partly_covered, is_stacked
from fielddaemon.station.procedure.readings import Curve, Floats, ScanFault
from fielddaemon.station.procedure.subjects import RULES, Subject

_WINDOWS = (450, 680), (780, 900), (1550, 1750)
_QUIET_WINDOWS = (450, 950), (1500, 1750)

# Leaves reflect 0.35 to 0.6 in the near infrared, and under 0.4 at 1650 nm.
DARKEST_LEAF, DARKEST_LIT_CLIP = 0.12, 0.005
DARKEST_PANEL, BRIGHTEST_LEAF, BRIGHTEST_SAMPLE = 0.75, 0.85, 1.25
DARKEST_CLOUDED_PANEL, FLATTEST_CANOPY = 0.4, 0.85

UNLIT = ScanFault("too_little_light", "Too little light reaches the fibre: switch the lamp on, and take off the cap.")
PANEL = ScanFault("panel", "This looks like the white panel: put the sample in its place and measure again.")
EMPTY_CLIP = ScanFault("empty_clip", "The clip looks empty: put a leaf in it and measure again.")
TOO_BRIGHT = ScanFault(
    "too_bright",
    "The sample is too bright for the white reference: put the panel in place and take a new one.",
)

# For each of `doubts`, the gravest first.
ADVICE = {
    "partly_covered": "The leaf seems not to fill the clip: undo, cover the whole window, and measure again.",
    "stacked_leaves": "This looks like two leaves, or a pale backing: if so, undo and measure one leaf on black.",
    "splice_step": "There is a step between detectors: if it recurs, take a new reference.",
    "noisy": "The scan is noisy: check the light, or average more scans.",
}


class Flagged(Protocol):
    """A scan or a file."""

    @property
    def saturated(self) -> tuple[str, ...]: ...
    @property
    def cooler_alarms(self) -> tuple[str, ...]: ...


def check_detectors(scan: Flagged) -> tuple[ScanFault, ...]:
    faults = []
    if scan.saturated:
        names = " and ".join(scan.saturated)
        reason = f"The light saturates {names}: shut out stray light, or take a new reference."
        faults.append(ScanFault("saturated", reason))
    if scan.cooler_alarms:
        names = " and ".join(scan.cooler_alarms)
        reason = f"The cooler of {names} gives an alarm: shade the instrument, and check its battery."
        faults.append(ScanFault("cooler_alarm", reason))
    return tuple(faults)


def check_sample(reflectance: Curve, subject: Subject = "leaf") -> ScanFault | None:
    """Reject only what cannot be a sample. Whether it is a familiar one is for each model to say."""
    visible, near, shortwave = (reflectance.level(*window) for window in _WINDOWS)
    # An instrument that lacks a window gives NaN there, and is judged without it.
    levels = [level for level in (visible, near) if level == level] or [reflectance.level(0, np.inf)]
    if not max(levels) >= DARKEST_LIT_CLIP:  # or NaN
        return UNLIT
    if subject == "leaf" and max(levels) < DARKEST_LEAF:
        return EMPTY_CLIP
    if max(levels) > BRIGHTEST_SAMPLE:
        return TOO_BRIGHT
    # Under a passing cloud a panel is grey, but as flat as ever, which neither plants nor soil are.
    darkest = DARKEST_PANEL if subject == "leaf" else DARKEST_CLOUDED_PANEL
    white = min(levels) > darkest and not shortwave < darkest
    if white and (subject == "leaf" or (subject == "canopy" and min(levels) > FLATTEST_CANOPY * max(levels))):
        return PANEL
    # No leaf is this bright, so the white was too dim: a panel that only half filled the clip.
    return TOO_BRIGHT if subject == "leaf" and max(levels) > BRIGHTEST_LEAF else None


def doubts(
    reflectance: Curve, splices: Sequence[float], subject: Subject, earlier: Sequence[LeafLevels] = ()
) -> list[str]:
    """Flags for a sample that counts, but may be worth measuring again.

    `earlier` is of the session's leaves that were accepted without a doubt and not withdrawn, oldest first.
    """
    flags = _instrument_doubts(reflectance, splices, subject)
    if subject == "leaf" and is_partly_covered(reflectance, earlier):
        return ["partly_covered", *flags]
    # A stack is told from narrow bands, which noise upsets.
    if subject == "leaf" and "noisy" not in flags and is_stacked(reflectance, earlier):
        return ["stacked_leaves", *flags]
    return flags


def is_whole_green_leaf(reflectance: Curve) -> bool:
    green = reflectance.level(780, 900) > 3 * reflectance.level(665, 685)
    return green and not (check_sample(reflectance) or is_partly_covered(reflectance) or is_stacked(reflectance))


def _instrument_doubts(reflectance: Curve, splices: Sequence[float], subject: Subject) -> list[str]:
    rules = RULES[subject]
    for window in _QUIET_WINDOWS:
        band = reflectance.between(*window)
        if len(band) > 50 and _noise(band, step_nm=(window[1] - window[0]) / len(band)) > rules.most_noise:
            return ["noisy"]  # and then a step cannot be told from the noise
    for splice in splices:
        below, above = reflectance.between(splice - 8, splice)[-2:], reflectance.between(splice + 0.01, splice + 8)[:2]
        if len(below) == len(above) == 2 and not any(low <= splice <= high for low, high in rules.noise_only):
            slope = (below[1] - below[0] + above[1] - above[0]) / 2
            if abs(above[0] - below[1] - slope) > rules.largest_step:
                return ["splice_step"]
    return []


def _noise(band: Floats, step_nm: float) -> float:
    """The mean second difference that noise causes.

    On a coarse grid the red edge itself bends that much. The fourth difference hardly sees it, and is 3.4 times the
    second for noise.
    """
    differences = np.diff(band, 2) if step_nm < 3 else np.diff(band, 4) / 3.4
    return float(np.abs(differences).sum()) / len(band)


def panel_drift(reflectance: Curve) -> float:
    """How far the panel now is from 1, in the window where that is furthest. UserError if it is no panel."""
    visible, near, shortwave = levels = [reflectance.level(*window) for window in _WINDOWS]
    if not DARKEST_CLOUDED_PANEL < min(visible, near, shortwave) > FLATTEST_CANOPY * max(levels):
        raise UserError("This does not look like the lit panel: put the panel in place and check again.")
    return max((level - 1 for level in levels), key=abs)
