"""Simulated leaves, from the PROSPECT-PRO plate model (Féret et al. 2021, Remote Sens. Environ. 252:112173)."""

from pathlib import Path

import numpy as np
from scipy.special import exp1

from fielddaemon_models.arrays import Floats
from fielddaemon_models.starter.studies import BINNING, INPUT_NM, Study, spad_of

SIMULATED = "simulated"
ABSORBERS = ["chl", "car", "ant", "brown", "ewt", "prot", "cbc"]
# Protein weighs this many times its nitrogen.
_PROTEIN_PER_NITROGEN = 4.43


class Prospect:
    def __init__(self, table: Path) -> None:
        """From the authors' table of the refractive index and each absorber's specific absorption."""
        rows = np.genfromtxt(table, names=True, delimiter="\t")
        rows = rows[np.isin(rows["lambda"], INPUT_NM)]
        self._index = rows["nrefrac"]
        self._absorption = np.array([rows[f"sac_{name}"] for name in ABSORBERS])

    def optics(self, plates: Floats, contents: Floats) -> tuple[Floats, Floats]:
        """Reflectance and transmittance on INPUT_NM. `contents` has a column for each of ABSORBERS, per cm²."""
        absorbed = np.maximum(contents @ self._absorption / plates[:, None], 1e-9)
        through = (1 - absorbed) * np.exp(-absorbed) + absorbed**2 * exp1(absorbed)
        diffuse_in = _entering(self._index, 90)
        out = diffuse_in / self._index**2

        def plate(entering: Floats) -> tuple[Floats, Floats]:
            transmitted = entering * through * out / (1 - ((1 - out) * through) ** 2)
            return 1 - entering + (1 - out) * through * transmitted, transmitted

        # The top plate is lit within 40 degrees, and those below it from all sides. Stokes' equations stack them.
        (top_r, top_t), (r, t) = plate(_entering(self._index, 40)), plate(diffuse_in)
        root = np.sqrt((1 + r + t) * (1 + r - t) * (1 - r + t) * (1 - r - t))
        a, b = (1 + r * r - t * t + root) / (2 * r), ((1 - r * r + t * t + root) / (2 * t)) ** (plates[:, None] - 1)
        rest_r, rest_t = a * (b * b - 1) / (a * a * b * b - 1), b * (a * a - 1) / (a * a * b * b - 1)
        return top_r + top_t * rest_r * t / (1 - rest_r * r), top_t * rest_t / (1 - rest_r * r)

    def leaves(self, count: int, random: np.random.Generator) -> Study:
        """From thin to leathery and from nearly white to dark green. Thick leaves hold more water and less nitrogen."""
        thickness, wetness, layering, richness = random.normal(size=(4, count))
        lma, water = 65 * np.exp(0.55 * thickness), 125 * np.exp(0.28 * thickness + 0.32 * wetness)
        nitrogen = np.clip(2.4 * np.exp(0.3 * richness - 0.25 * thickness), 0.5, 7)
        protein = _PROTEIN_PER_NITROGEN * nitrogen / 100 * lma
        fading = np.where(random.random(count) < 0.25, random.random(count) ** 2, 1)
        chlorophyll = 0.3 + 100 * random.beta(2, 2.4, count) * fading
        pigments = [
            chlorophyll,
            chlorophyll * random.uniform(0.13, 0.27, count) + random.uniform(0, 4, count),
            random.exponential(1, count) * np.where(random.random(count) < 0.2, 8, 0.5),
            random.exponential(0.15, count) * (random.random(count) < 0.3),
        ]
        contents = np.column_stack([*pigments, water / 1e4, protein / 1e4, (lma - protein) / 1e4])
        reflectance, _ = self.optics(np.clip(1.55 + 0.2 * thickness + 0.25 * layering, 1.05, 3), contents)
        traits = {"chl_ug_cm2": chlorophyll, "spad": spad_of(chlorophyll), "n_pct": nitrogen}
        traits |= {"n_g_m2": nitrogen / 100 * lma, "lma_g_m2": lma, "ewt_g_m2": water}
        return Study(SIMULATED, BINNING(reflectance), traits)


def _entering(index: Floats, degrees: float) -> Floats:
    """The share of the light from within that angle which crosses into the leaf: Fresnel's equations, averaged."""
    angles = np.radians(degrees) * (np.arange(200)[:, None] + 0.5) / 200
    outside, inside = np.cos(angles), np.sqrt(1 - (np.sin(angles) / index) ** 2)
    across = (outside - index * inside) / (outside + index * inside)
    along = (index * outside - inside) / (index * outside + inside)
    return np.asarray(np.average(1 - (across**2 + along**2) / 2, axis=0, weights=np.sin(2 * angles[:, 0])))
