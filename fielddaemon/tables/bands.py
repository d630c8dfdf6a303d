"""Which of a row's or a column's labels are wavelengths."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fielddaemon.errors import UserError
from fielddaemon.tables.limits import check_count
from fielddaemon.tables.table import Floats
from fielddaemon_drivers.files import MOST_BANDS

_LABEL = re.compile(
    r"(\D{0,30}?)(\d{1,5}(?:[.,]\d+)?(?:e\+?\d+)?)[ _.(\[]*(?:nm|[uµμ]m|microns?|纳米)?[.)\]]?"
    r"(?:[ _]?(?:refl(?:ectance)?|\(%\)|\[%\]))?",
    re.IGNORECASE,
)
# Marks between thousands: a doubtful one, as in 1,001, and certain ones, as in 1 001 and 1,001.5.
_THOUSANDS = re.compile(r"\d[.,]\d{3}")
_SPACED = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3})|(?<=\d),(?=\d{3}\.)|(?<=\d)\.(?=\d{3},)")
_AXIS = re.compile(r"wave|wellenl|longueur|longitud de|lambda|λ|波长|波段|^(wvl|wl|bands?|nm|[uµμ]m)\b", re.IGNORECASE)
# No number is in both ranges, so the unit is never in doubt.
_NM, _MICROMETRES = (200, 30_000), (0.2, 30)


class Bands(NamedTuple):
    """Positions among the labels, in order of rising wavelength."""

    positions: list[int]
    nm: Floats


def names_wavelengths(label: str) -> bool:
    return bool(_AXIS.search(label))


def find_bands(labels: Sequence[str]) -> list[Bands]:
    """Each set of labels that share a prefix and can be wavelengths, the largest first."""
    by_prefix: dict[str, dict[int, str]] = defaultdict(dict)
    for position, label in enumerate(labels):
        if found := _LABEL.fullmatch(_SPACED.sub("", label)):
            by_prefix[found[1].casefold()][position] = found[2]
    sets = [bands for numbers in by_prefix.values() if len(numbers) > 1 and (bands := _as_wavelengths(numbers))]
    return sorted(sets, key=lambda bands: -len(bands.nm))


def only_set(sets: Sequence[Bands], labels: Sequence[str], name: str) -> Bands:
    """The spectrum among the sets. A few columns such as N2023 and N2024 are no rival to it."""
    bands = sets[0]
    check_count(name, len(bands.nm), MOST_BANDS, "bands")
    if len(sets) > 1 and len(sets[1].nm) >= min(20, len(bands.nm)):
        first, second = (labels[each.positions[0]] for each in sets[:2])
        raise UserError(f"{name} has two sets of bands, from {first} and from {second}: keep only the reflectance.")
    if len(twice := bands.nm[1:][np.diff(bands.nm) == 0]):
        raise UserError(f"{name} has the wavelength {twice[0]:g} nm twice: give each spectrum one value for it.")
    return bands


def _as_wavelengths(numbers: dict[int, str]) -> Bands | None:
    values = np.array([float(number.replace(",", ".")) for number in numbers.values()])
    if values.max() < _MICROMETRES[1]:
        steps = np.sign(np.diff(values))
        # Reflectances and replicate numbers lie in this range too, but are unordered or whole.
        if values.min() < _MICROMETRES[0] or abs(steps.mean()) < 0.99 or not (values % 1).any():
            return None
        values = (values * 1000).round(6)
    else:
        grouped = [bool(_THOUSANDS.fullmatch(number)) for number in numbers.values()]
        values[grouped] = (values[grouped] * 1000).round()
    fits = (values >= _NM[0]) & (values <= _NM[1])
    # X1 to X2151 count the bands, and say nothing of their wavelengths.
    if fits.sum() < 2 or (~fits).sum() > min(5, fits.sum() / 2):
        return None
    fits[fits] = ~_stray_years(values[fits])
    order = np.flatnonzero(fits)[np.argsort(values[fits], kind="stable")]
    return Bands(np.array(list(numbers))[order].tolist(), values[order])


def _stray_years(values: Floats) -> NDArray[np.bool_]:
    """A column such as 2024 before or after the bands, which does not continue their series."""
    is_year = (values >= 1990) & (values <= 2100) & (values % 1 == 0)
    stray = np.zeros(len(values), np.bool_)
    inner = np.flatnonzero(~is_year)
    if len(inner) < 2:
        return stray
    steps = np.diff(values[inner[0] : inner[-1] + 1])
    if (steps > 0).all() or (steps < 0).all():
        # Among a handful of chosen bands, any step is likely.
        longest = 10 * np.abs(steps).max() if len(steps) >= 10 else np.inf
        onward = np.diff(values) * np.sign(steps[0])
        for step in np.flatnonzero((onward <= 0) | (onward > longest)).tolist():
            stray[slice(step + 1) if step < inner[0] else slice(step + 1, None)] = True
    return stray
