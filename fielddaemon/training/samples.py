"""Choose the rows and columns of a table that a model can learn from, and say what was left out."""

from collections.abc import Callable, Sequence

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.tables import SpectraTable
from fielddaemon.tables.table import MISSING
from fielddaemon_models.arrays import Floats, Mask
from fielddaemon_models.runtime.info import Factor
from fielddaemon_models.training import Samples

# A band missing from more rows than this is dropped, so that the rows can stay.
_MOSTLY_PRESENT = 0.9
_MOST_LEVELS = 50
_TEST_LABELS = {"test", "validation", "val", "prediction"}


def usable_samples(
    table: SpectraTable, target: str, group: str | None, factors: Sequence[str], tell: Callable[[str], None]
) -> tuple[Samples, Mask]:
    """The samples, and which rows of the table they are."""
    y = table.numbers(target)
    rows = ~np.isnan(y)
    if not rows.any():
        raise UserError(f"Column {target} is empty: name a column that holds the reference values.")
    described = [_factor(table, name, target, rows) for name in factors]
    if described:
        x, wavelengths = np.column_stack([factor_values(table, each) for each in described]), None
    else:
        x, wavelengths = _present_bands(table, rows, tell)
    if not rows.all():
        tell(f"Left out {(~rows).sum()} rows with no {target}.")
    incomplete = rows & ~np.isfinite(x).all(axis=1)
    if incomplete.any():
        tell(f"Left out {incomplete.sum()} rows with missing values: {_some(table.ids, incomplete)}.")
    rows &= ~incomplete
    groups = [label.casefold() for label in table.text(group)] if group else None
    if groups and (ungrouped := rows & (np.array(groups) == "")).any():
        raise UserError(f"Column {group} is empty for {_some(table.ids, ungrouped)}: give every sample its group.")
    return Samples(x, y, table.ids, wavelengths, described, groups)[rows], rows


def test_rows(table: SpectraTable, split: str) -> Mask:
    """The rows that `COLUMN=VALUE` names or, for a bare column, those that it labels as test or validation."""
    column, _, value = split.partition("=")
    labels = [label.casefold() for label in table.text(column)]
    wanted = {value.strip().casefold()} if value else _TEST_LABELS & set(labels)
    if len(wanted) != 1 or not wanted <= set(labels):
        raise UserError(
            f"Column {column} holds {', '.join(sorted(set(labels))[:10])}: "
            f"say which is the test set with --split {column}=VALUE."
        )
    return np.isin(labels, list(wanted))


def factor_values(table: SpectraTable, factor: Factor) -> Floats:
    return np.array(factor.encode(table.text(factor.name))) if factor.levels else table.numbers(factor.name)


def _factor(table: SpectraTable, name: str, target: str, rows: Mask) -> Factor:
    name = table.column_name(name)
    if name == table.column_name(target):
        raise UserError(f"{name} is the target, so it cannot also be a factor: take it out of --factors.")
    cells = [cell for cell, used in zip(table.text(name), rows, strict=True) if used and cell.casefold() not in MISSING]
    # Mostly numbers means numbers with a typing error, which `numbers` will name.
    if 2 * sum(cell.lstrip("+-.")[:1].isdigit() and not cell[-1].isalpha() for cell in cells) >= len(cells):
        return Factor(name=name)
    levels = sorted({cell.casefold(): cell for cell in cells}.values())
    if len(levels) > _MOST_LEVELS:
        raise UserError(f"The factor {name} has {len(levels)} different texts: group them into at most {_MOST_LEVELS}.")
    return Factor(name=name, levels=levels)


def _present_bands(table: SpectraTable, rows: Mask, tell: Callable[[str], None]) -> tuple[Floats, Floats]:
    known = np.isfinite(table.reflectance)[rows]
    known = known[known.any(axis=1)]
    if not len(known):
        raise UserError("The data hold no spectra: head each band with its wavelength in nm, or use --factors.")
    present = known.mean(axis=0) >= _MOSTLY_PRESENT
    if present.all():
        return table.reflectance, table.wavelengths
    if not present.any():
        raise UserError("No band has a value in nine rows out of ten: train on spectra with a common range.")
    tell(f"Left out {(~present).sum()} bands that many rows lack.")
    return table.reflectance[:, present], table.wavelengths[present]


def _some(ids: Sequence[str], rows: Mask) -> str:
    names = [ids[row] for row in np.flatnonzero(rows).tolist()]
    return ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")
