"""Columns of text as numbers, for a workbook or a DataFrame, where that loses nothing."""

import math
import re
from collections.abc import Iterable

from fielddaemon.tables.ids import names_samples
from fielddaemon.tables.numerals import is_missing
from fielddaemon.tables.writing import Row

# Not 007, and not a barcode of more digits than a spreadsheet keeps.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")


def typed_rows(rows: Iterable[Row]) -> list[list[str | float | None]]:
    """The header, then the rows. IDs stay text, and so does a column in which 1.1 and 1.10 would become one."""
    header, *body = map(list, rows)
    for column, name in enumerate(header):
        if names_samples(str(name)) or (body and isinstance(body[0][column], float)):
            continue
        texts = {cell for row in body if isinstance(cell := row[column], str)}
        written = {text for text in texts if not is_missing(text)}
        if written and all(map(_PLAIN_NUMBER.fullmatch, written)):
            numbers = {text: int(text) if text.lstrip("-").isdecimal() else float(text) for text in written}
            if len(set(numbers.values())) == len(written):
                for row in body:
                    if isinstance(cell := row[column], str):
                        row[column] = numbers.get(cell, math.nan)
    return [header, *body]
