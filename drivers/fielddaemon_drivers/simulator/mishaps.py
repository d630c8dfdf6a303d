"""The optics of a badly filled clip and of a soiled panel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Liquid water's absorption per cm, by nm (Feret et al. 2017, PROSPECT-D).
_WATER = {
    900: 0.0641,
    1300: 1.32,
    1370: 4.39,
    1410: 23.1,
    1450: 30.5,
    1490: 22.5,
    1550: 10.6,
    1650: 5.71,
    1800: 8.79,
    1860: 13.8,
    1880: 35,
    1900: 97.2,
    1915: 125,
    1935: 129,
    1960: 107,
    2000: 69.2,
    2080: 32.5,
    2200: 18.3,
    2350: 33.5,
    2500: 95.3,
}


@dataclass(kw_only=True)
class MishapSizes:
    leaf_cover: float = 0.5  # the share of the clip that the leaf fills, in the scene `half`
    panel_cover: float = 0.25  # the share of the panel under a leaf, in `covered`
    water_um: float = 20.0  # the thickness of the film on the panel, in `wet`


def partly_over(leaf: Floats, background: float, share: float) -> Floats:
    return share * leaf + (1 - share) * background


def stacked(leaf: Floats) -> Floats:
    """Two such leaves. Each transmits about as much as it reflects from within, and light bounces between them."""
    leaf = np.clip(leaf, 0, 0.99)
    through = np.clip(leaf - 0.03, 0, 1 - leaf)
    return np.asarray(leaf + through**2 * leaf / (1 - leaf**2))


def wet_panel(wavelengths: Floats, water_um: float) -> Floats:
    """Light crosses the film twice."""
    per_cm = np.interp(wavelengths, list(_WATER), list(_WATER.values()))
    return np.asarray(np.exp(-2 * per_cm * water_um * 1e-4))
