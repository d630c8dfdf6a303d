"""Read tidy tables: one row a sample, and one column a wavelength, headed by its nm."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.tables.table import SpectraTable, find_column


def read_spectra(paths: Sequence[Path], id_column: str | None = None) -> SpectraTable:
    import pandas as pd

    frames = []
    for path in paths:
        try:
            header = pd.read_csv(path, nrows=0).columns
            text = {name: str for name in header if not _is_band(name)}
            frames.append(pd.read_csv(path, converters=text).rename(columns=str.strip))
        except (ValueError, EOFError, csv.Error) as error:
            raise UserError(f"{path} is not a readable table: save it as CSV in UTF-8.") from error
    frame = pd.concat(frames)
    bands = sorted(filter(_is_band, frame.columns), key=float)
    columns = {name: list(frame[name].fillna("").str.strip()) for name in frame.columns if not _is_band(name)}
    if id_column:
        ids = columns[find_column(list(columns), id_column)]
    else:
        ids = columns.get("sample_id", [str(row + 1) for row in range(len(frame))])
    try:
        reflectance = frame[bands].to_numpy(np.float64)
    except ValueError as error:
        raise UserError(f"A band holds text ({error}): correct or empty that cell.") from error
    return SpectraTable(ids, columns, np.array(bands, dtype=np.float64), reflectance)


def _is_band(name: str) -> bool:
    return name.strip().replace(".", "", 1).isdecimal()


def read_table(path: Path, id_column: str | None = None) -> SpectraTable:
    """A table that needs no spectra, such as a sample list."""
    table = read_spectra([path], id_column)
    if id_column or "sample_id" in table.columns or not table.columns:
        return table
    return read_spectra([path], next(iter(table.columns)))
