"""What is being measured, and the limits that follow from it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fielddaemon.station.procedure.readings import Curve

Subject = Literal["leaf", "canopy", "other"]


@dataclass(frozen=True)
class Rules:
    reference_minutes: float = 10
    most_drift: float = 0.02  # of the panel, beyond which a check voids the reference
    steady_lamp: bool = False  # so each white must resemble the last
    # Real leaves have steps of up to 0.014, and second differences of about 0.0001 (0.002 from an imager).
    largest_step: float = 0.02
    most_noise: float = 0.003
    noise_only: tuple[tuple[float, float], ...] = ()  # in nm


RULES: dict[Subject, Rules] = {
    "leaf": Rules(steady_lamp=True),
    # Sunlight drifts, water vapour takes out whole bands, and each detector's fibres see different plants.
    "canopy": Rules(
        reference_minutes=5,
        most_drift=0.05,
        largest_step=0.05,
        most_noise=0.01,
        noise_only=((1340, 1460), (1790, 1960), (2350, 2600)),
    ),
    "other": Rules(),
}


def blank_noise(reflectance: Curve, subject: Subject) -> Curve:
    """The same bands in every spectrum, so that a table of them has no ragged holes."""
    nm, values = reflectance
    for low, high in RULES[subject].noise_only:
        values = np.where((nm >= low) & (nm <= high), np.nan, values)
    return Curve(nm, values)
