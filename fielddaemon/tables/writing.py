"""Write CSV that is safe to open in a spreadsheet."""

import csv
import re
import sys
from collections.abc import Iterable
from types import SimpleNamespace

from pydantic_core import to_json

# A spreadsheet would run such text as a formula. A leading apostrophe prevents that, and our reader removes it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def print_csv(rows: Iterable[Iterable[str | float | None]]) -> None:
    """Rows to stdout in UTF-8. NaN and None become empty cells."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # The writer quotes a cell that holds a character of its line ending, so it is given both, and they are cut off.
    as_line = csv.writer(SimpleNamespace(write=lambda line: line[:-2]), lineterminator="\r\n").writerow
    for row in map(tuple, rows):
        kinds = [*map(type, row[:0:-1]), str]
        end = len(row) - kinds.index(str)  # of the text: only numbers follow
        line = as_line(as_text(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row[:end])
        if numbers := row[end:]:
            # A JSON array is numbers between commas, in the fewest digits that read back exactly, and far quicker.
            line += "," + to_json(numbers, inf_nan_mode="null", fallback=float)[1:-1].decode().replace("null", "")
        sys.stdout.write(line + "\n")
    # Now, while the command line can still turn a closed pipe into a quiet exit.
    sys.stdout.flush()
