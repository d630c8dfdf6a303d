"""A model's predictions for the rows of a user's table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fielddaemon.errors import UserError
from fielddaemon.tables.reflectance import unsound_scans
from fielddaemon.tables.table import Fault, SpectraTable, counted, some
from fielddaemon_models.errors import ModelError
from fielddaemon_models.runtime import Model
from fielddaemon_models.runtime.info import Factor

Row = tuple[str, float | None, float | None, float | None, str]


def checked_against(model: Model, parts: Sequence[SpectraTable]) -> list[SpectraTable]:
    """The parts, in which each row on a grid that the model cannot use has become a fault."""
    if model.info.factors:
        return list(parts)
    checked, refusals = [], []
    for part in parts:
        if len(part.faults) < len(part.ids):
            if not len(part.wavelengths):
                raise UserError("The data hold no spectra: head each band with its wavelength, such as 550.")
            try:
                model.check_covers(part.wavelengths)
            except ModelError as error:
                refusals.append(error)
                faults = {row: Fault("missing_bands", f"Sample {name}: {error}") for row, name in enumerate(part.ids)}
                part = replace(part, faults=faults | part.faults)
        checked.append(part)
    if refusals and all(len(part.faults) == len(part.ids) for part in checked):
        raise refusals[0]
    return checked


def factor_cells(table: SpectraTable, factor: Factor) -> Sequence[float | str]:
    """A factor's column, read in the same way for training and for prediction."""
    return table.text(factor.name) if factor.levels else table.numbers(factor.name).tolist()


def predicted_rows(model: Model, table: SpectraTable, tell: Callable[[str], None]) -> Iterator[Row]:
    """Sample ID, value, low, high and flags."""
    if len(table.faults) == len(table.ids):
        return ((name, None, None, None, table.faults[row].flag) for row, name in enumerate(table.ids))
    if model.info.factors:
        result = model.predict_factors({factor.name: factor_cells(table, factor) for factor in model.info.factors})
    else:
        result = model.predict(table.reflectance, table.wavelengths)
    if beyond := [f"{name} ({remark})" for name, remark in zip(table.ids, result.remarks, strict=True) if remark]:
        tell(f"The factors of {counted(len(beyond), 'row')} lie outside the model's training: {some(beyond, 5)}.")
    withheld = {row: ";".join([flag, *result.flags[row]]) for row, flag in unsound_scans(table).items()}
    withheld |= {row: fault.flag for row, fault in table.faults.items()}
    rows = zip(table.ids, result.value.tolist(), result.low.tolist(), result.high.tolist(), result.flags, strict=True)
    return (
        (name, None, None, None, withheld[row]) if row in withheld else (name, value, low, high, ";".join(flags))
        for row, (name, value, low, high, flags) in enumerate(rows)
    )
