"""Write CSV that is safe to open in a spreadsheet."""

import csv
import re
import sys
from collections.abc import Iterable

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
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row] for row in rows
    )
    # Now, while the command line can still turn a closed pipe into a quiet exit.
    sys.stdout.flush()
