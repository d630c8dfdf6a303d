"""The starter's traits, their intervals, and the file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.graph.draft import Draft
from fielddaemon_models.graph.emit import columns_read
from fielddaemon_models.graph.outputs import gated
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.runtime.info import USEFUL_WIDTH, ModelInfo, SelfTest, stretches
from fielddaemon_models.safeguards.detail import DISTURBANCE_WEIGHT, Detail
from fielddaemon_models.safeguards.domain import SpectralDomain
from fielddaemon_models.samples.scores import scores
from fielddaemon_models.starter.alignment import Alignment
from fielddaemon_models.starter.prospect import SIMULATED
from fielddaemon_models.starter.regression import COMPONENTS, Regression
from fielddaemon_models.starter.spoiling import spoiled
from fielddaemon_models.starter.studies import BINNING, GRID_NM, INPUT_NM, Study
from fielddaemon_models.views import View, Views


class Group(NamedTuple):
    """Traits that show at the same wavelengths, and share their features."""

    units: dict[str, str]
    nm: tuple[float, float]
    # Stretches that get views of their own.
    close_ups: Sequence[tuple[float, float]]
    simulated_leaves: int


GROUPS = [
    Group({"chl_ug_cm2": "µg/cm²", "spad": "SPAD"}, (505, 895), [], 600),
    Group({"n_pct": "%", "n_g_m2": "g/m²"}, (505, 2395), [(520, 900), (1950, 2380)], 250),
    Group({"lma_g_m2": "g/m²", "ewt_g_m2": "g/m²"}, (1050, 2395), [], 600),
]
_FORMS = ["reflectance", "SNV", "slope of SNV", "slope of absorbance", "broad curvature of absorbance"]
_CLOSE_UP_FORMS = ["slope of SNV", "broad curvature of absorbance"]
# Errors are in proportion to the value plus this share of the trait's median.
_FLOOR = 0.3
# A dozen studies, or two for the pigments, cannot show how far laboratories may differ. So the interval's reach, as a
# logarithm, is never less than this.
_LEAST_REACH = 0.3
# A value that may be this many times larger or smaller is withheld.
_WIDEST_FACTOR = 5.0
# A shift of the wavelength scale by this much doubles the variance.
_DOUBLING_SHIFT_NM = 6.0


class HeldOutStudy(NamedTuple):
    """One study's values of one trait, and what a model fitted without that study says of its leaves."""

    trait: str
    study: str
    measured: Floats
    value: Floats
    low: Floats
    high: Floats


class GroupModel:
    def __init__(self, group: Group, studies: Sequence[Study], seed: int = 0) -> None:
        self.group, random = group, np.random.default_rng(seed)
        self._bands = np.flatnonzero((group.nm[0] <= GRID_NM) & (group.nm[1] >= GRID_NM))
        views, self._names = Views(GRID_NM[self._bands]), [study.name for study in studies]
        spectra, traits, numbers = self._stacked(studies)
        self._align = Alignment(spectra, views, random)
        # Without the ends, where alignment runs out of data.
        chosen = [View(form, 3, len(views.grid) - 3) for form in _FORMS]
        chosen += [
            View(form, *np.searchsorted(views.grid, nm).tolist()) for nm in group.close_ups for form in _CLOSE_UP_FORMS
        ]
        known = np.isfinite(traits).any(axis=1)
        lessons = self._align(spoiled(spectra[known], views.grid, random, shift_nm=0.6, noise=0.0003))[0]
        self._regression = Regression(lessons, traits[known], numbers[known], views, chosen, random)
        aligned, real = self._align(spectra)[0], numbers != self._names.index(SIMULATED)
        self._domain = SpectralDomain(aligned, views.grid, curated=True)
        self._detail = Detail(aligned, views.grid, numbers, self._values, seed)
        self._floor = _FLOOR * np.nanmedian(traits[real], axis=0)
        self.spread = np.nanstd(traits[real], axis=0)
        self._reach = np.full(len(group.units), _LEAST_REACH)
        self._calibrate(studies)

    def _stacked(self, studies: Sequence[Study]) -> tuple[Floats, Floats, Indices]:
        parts = [
            (study.spectra[:most, self._bands], self._traits_of(study)[:most])
            for study in studies
            for most in [self.group.simulated_leaves if study.name == SIMULATED else None]
        ]
        numbers = np.repeat(np.arange(len(parts)), [len(traits) for _, traits in parts])
        return np.vstack([spectra for spectra, _ in parts]), np.vstack([traits for _, traits in parts]), numbers

    def _traits_of(self, study: Study) -> Floats:
        return np.column_stack(
            [study.traits.get(name, np.full(len(study.spectra), np.nan)) for name in self.group.units]
        )

    def _values(self, aligned: Floats) -> Values:
        return self._regression.values(self._regression.features(aligned))

    def _calibrate(self, studies: Sequence[Study]) -> None:
        """The reach within which 95% of the leaves lie when their study is left out, each study counting alike."""
        left_out = list(self.left_out(studies))
        for column, (trait, floor) in enumerate(zip(self.group.units, self._floor, strict=True)):
            needed = [
                np.abs(np.log((each.measured + floor) / (each.value + floor)))
                / np.log((each.high + floor) / (each.value + floor))
                for each in left_out
                if each.trait == trait
            ]
            weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in needed])
            reach = self._reach[column] * np.quantile(
                np.concatenate(needed), 0.95, weights=weights, method="inverted_cdf"
            )
            self._reach[column] = max(reach, _LEAST_REACH)

    def left_out(self, studies: Sequence[Study]) -> Iterator[HeldOutStudy]:
        for study in studies:
            outputs, _ = self.outputs(study.spectra, without=study.name)
            for trait, measured, own in zip(self.group.units, self._traits_of(study).T, outputs, strict=True):
                rows = np.isfinite(measured) & np.isfinite(own[0][:, 0])
                if rows.sum() >= 30 and study.name != SIMULATED:
                    yield HeldOutStudy(trait, study.name, measured[rows], *(each[rows, 0] for each in own[:3]))

    def outputs(self, binned: Values, without: str | None = None) -> tuple[list[list[Values]], Values]:
        """For each trait, the tensors of `gated`; and the features."""
        aligned, shift_nm = self._align(binned[:, self._bands])
        quiet, signs = self._detail.examine(aligned)
        features = self._regression.features(quiet)
        value = self._regression.values(features, self._names.index(without) if without in self._names else None)
        size = value + self._floor
        spoiling = DISTURBANCE_WEIGHT * signs.disturbance / (size * size)
        # A dim or bright scan may be off by as much as it is dim or bright.
        lighting = np.log(self._domain.brightness(aligned))
        # Filtering and alignment help, but do not give back a sound spectrum.
        doubt = signs.strangeness + signs.filtered + shift_nm * shift_nm / _DOUBLING_SHIFT_NM**2
        factor = np.exp(np.sqrt((1 + doubt) * self._reach**2 + spoiling + lighting * lighting))
        low, high = size / factor - self._floor, size * factor - self._floor
        novelty_and_excess = self._domain.forward(aligned)
        # The factor is NaN for a missing input, whatever a runtime's Max makes of NaN.
        excess = np.maximum(novelty_and_excess[:, 1:], factor / _WIDEST_FACTOR) + 0 * factor
        distance = np.sqrt(np.maximum(doubt / 2, spoiling / self._reach**2))
        outputs = [
            gated(value[:, [n]], low[:, [n]], high[:, [n]], distance=distance[:, [n]], excess=excess[:, [n]], least=0)
            for n in range(len(self.group.units))
        ]
        return outputs, np.hstack(features)


def starter_file(models: Sequence[GroupModel], studies: Sequence[Study]) -> bytes:
    draft = Draft(INPUT_NM.tolist())
    binned = BINNING(draft.input)
    simulated = next(study for study in studies if study.name == SIMULATED)
    leaf = np.interp(INPUT_NM, GRID_NM, np.median(simulated.spectra, axis=0)).round(4)[None]
    for model in models:
        (traced, features), (expected, _) = model.outputs(binned), model.outputs(BINNING(leaf))
        left_out = list(model.left_out(studies))
        for column, (trait, unit) in enumerate(model.group.units.items()):
            own = [each for each in left_out if each.trait == trait]
            measured, predicted = np.concatenate([(each.measured, each.value) for each in own], axis=1)
            reads = columns_read(traced[column], draft.input)
            info = ModelInfo(
                name=trait,
                target=trait,
                unit=unit,
                kind="starter",
                origin=f"The starter, from {len(own)} public studies and from simulated leaves.",
                wavelengths=INPUT_NM.tolist(),
                reads=stretches(reads),
                widest_useful=USEFUL_WIDTH * model.spread[column],
                validation=scores(measured, predicted, np.repeat(range(len(own)), [len(each.value) for each in own])),
                validation_method="leaving out each study",
                feature_blocks=[COMPONENTS] * (features.width // COMPONENTS),
                self_test=SelfTest(
                    inputs=leaf[0, reads].tolist(),
                    outputs=np.ravel(expected[column][:3]).tolist(),
                    tolerance=1e-6 * model.spread[column],
                ),
            )
            draft.add(info, traced[column], features)
    return draft.file()
