"""Spectra in memory, whatever file they came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fielddaemon.errors import UserError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})


@dataclass(frozen=True)
class SpectraTable:
    """One row a spectrum. Columns other than bands stay text until they are asked for as numbers."""

    ids: list[str]
    columns: dict[str, list[str]]
    wavelengths: NDArray[np.float64]
    reflectance: NDArray[np.float64]

    def column_name(self, wanted: str) -> str:
        """The table's own spelling of a column, whatever the case or surrounding spaces."""
        return find_column(list(self.columns), wanted)

    def text(self, column: str) -> list[str]:
        return self.columns[self.column_name(column)]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A column as numbers, with NaN for a missing value."""
        values = np.full(len(self.ids), np.nan)
        for row, cell in enumerate(self.text(column)):
            if cell.casefold() in MISSING:
                continue
            try:
                values[row] = float(cell)
            except ValueError:
                values[row] = math.inf
            if not math.isfinite(values[row]):
                raise UserError(
                    f"Column {column} has {cell!r} for sample {self.ids[row]}, which is not a number: "
                    "correct or empty that cell."
                )
        return values


def find_column(names: Sequence[str], wanted: str) -> str:
    if wanted in names:
        return wanted
    for name in names:
        if name.casefold() == wanted.strip().casefold():
            return name
    raise UserError(f"There is no column {wanted!r}: choose from {', '.join(names[:20]) or 'a table that has it'}.")
