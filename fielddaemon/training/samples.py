"""Choose the rows and columns of a table that a model can learn from, and say what was left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.tables import ReadingOptions, SpectraTable, read_data
from fielddaemon.tables.numerals import MISSING, is_missing, to_number
from fielddaemon.tables.predicting import factor_cells
from fielddaemon.tables.sources import numbered_apart
from fielddaemon.tables.stacking import stacked
from fielddaemon.tables.table import counted, some
from fielddaemon_models.arrays import Floats, Mask
from fielddaemon_models.runtime.info import Factor
from fielddaemon_models.training import Samples

# A band missing from more rows than this is dropped, so that the rows can stay.
_MOSTLY_PRESENT = 0.9
_MOST_LEVELS = 50
_TEST_LABELS = {"test", "validation", "val", "prediction"}
_TRUE, _FALSE = {"true", "1", "yes", "wahr"}, {"false", "0", "no", "falsch"}
# With fewer labels, a column that fixes the target is a treatment, and not a sample's name.
_FEWEST_SAMPLES = 10


@dataclass(frozen=True)
class TrainingSet:
    samples: Samples
    # As the table spells it.
    target: str
    # The samples to keep for a final test.
    test: Mask | None
    panel_calibrated: bool


def read_training_set(
    data: Sequence[Path],
    reading: ReadingOptions,
    target: str,
    *,
    group: str | None = None,
    factors: Sequence[str] = (),
    split: str | None = None,
    test: Sequence[Path] = (),
) -> TrainingSet:
    reading = replace(reading, spectra=not factors)
    table = read_data(data, reading, target)
    held = _test_rows(table, split) if split else None
    if test:
        parts = [table, read_data(test, reading, target)]
        for part in parts:
            part.column_name(target)
        table = stacked([numbered_apart(part) if part.numbered_in else part for part in parts], reading.tell)
        held = np.arange(len(table.ids)) >= len(parts[0].ids)
    samples, rows = _usable_samples(table, target, factors, reading.tell)
    kept = np.flatnonzero(rows).tolist()
    held = None if held is None else held[rows]
    group = group or (None if reading.id_column else _shared_value_column(table, kept, samples, reading.tell))
    if group:
        labels = table.text(group)
        spellings: dict[str, str] = {}
        samples = replace(samples, groups=[spellings.setdefault(labels[row].casefold(), labels[row]) for row in kept])
        ungrouped = np.array(samples.groups) == ""
        if (ungrouped if held is None else ungrouped & ~held).any():
            raise UserError(
                f"Column {group} is empty for {_some(samples.ids, ungrouped)}: give every sample its group."
            )
    return TrainingSet(samples, table.column_name(target), held, _panel_calibrated(table, kept))


def _usable_samples(
    table: SpectraTable, target: str, factors: Sequence[str], tell: Callable[[str], None]
) -> tuple[Samples, Mask]:
    """The samples, and which rows of the table they are."""
    if not table.has(target) and "file" in table.columns and not table.id_column:
        raise UserError(f"Instrument files hold no {target}: give the table that does with --reference.")
    y = table.numbers(target)
    rows = ~np.isnan(y)
    if not rows.any():
        raise UserError(f"Column {target} is empty: name a column that holds the reference values.")
    described = [_factor(table, name, target, rows) for name in factors]
    if described:
        x, wavelengths = np.column_stack([each.encode(factor_cells(table, each)) for each in described]), None
    else:
        x, wavelengths = _present_bands(table, rows, tell)
    if not rows.all():
        tell(f"Left out {counted(int((~rows).sum()), 'row')} with no {target}.")
    incomplete = rows & ~np.isfinite(x).all(axis=1)
    if incomplete.any():
        tell(f"Left out {counted(int(incomplete.sum()), 'row')} with missing values: {_some(table.ids, incomplete)}.")
    rows &= ~incomplete
    ids = ["" if is_missing(name) else name for name in table.ids]
    return Samples(x, y, ids, wavelengths, described)[rows], rows


def _shared_value_column(
    table: SpectraTable, rows: Sequence[int], samples: Samples, tell: Callable[[str], None]
) -> str | None:
    """Where each scan has its own ID, another column may name the leaf, whose scans must stay together.

    It shows in that rows with one label share one reference value, far more often than chance would have it.
    """
    values = samples.y.tolist()
    separate = len({name.casefold() or row for row, name in enumerate(samples.ids)})
    found = {}
    for name, cells in table.columns.items():
        labels = [cells[row].casefold() for row in rows]
        distinct = set(labels)
        if (
            _FEWEST_SAMPLES <= len(distinct) <= 0.9 * separate
            and not any(is_missing(label) or (to_number(label) or 0) % 1 for label in distinct)
            and len(set(zip(labels, values, strict=True))) == len(distinct)
            and list(map(to_number, labels)) != values
            and name not in [factor.name for factor in samples.factors]
        ):
            found[name] = len(distinct)
    if not found:
        return None
    column = min(found, key=found.__getitem__)
    tell(f"Rows with the same {column} share one reference value, so validation keeps them together.")
    return column


def _panel_calibrated(table: SpectraTable, rows: Sequence[int]) -> bool:
    """Rows that don't say, such as those of instrument files, are relative to the panel as it is."""
    if not table.has("panel_calibrated"):
        return False
    cells = table.text("panel_calibrated")
    said = {word for row in rows for word in cells[row].casefold().split("; ")}
    if unknown := said - _TRUE - _FALSE - MISSING:
        raise UserError(f"Column panel_calibrated has {unknown.pop()!r}: write true or false.")
    if said & _TRUE and said - _TRUE:
        raise UserError("Only some spectra are panel_calibrated, so they are on two scales: train on one kind.")
    return bool(said & _TRUE)


def _test_rows(table: SpectraTable, split: str) -> Mask:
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
    return some(ids[row] for row in np.flatnonzero(rows).tolist())
