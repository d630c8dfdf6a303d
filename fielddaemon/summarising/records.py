"""What is known of a field day, whether from tables or from a journal."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import NamedTuple

from fielddaemon.errors import UserError
from fielddaemon.tables import SpectraTable
from fielddaemon.tables.ids import id_key


class Unmeasured(NamedTuple):
    sample_id: str
    columns: Mapping[str, str]
    skipped: bool = False


class PanelCheck(NamedTuple):
    time: str
    drift_pct: float
    holds: bool


@dataclass(frozen=True)
class FieldRecords:
    # As `export --all` has them, or any table with fewer columns.
    table: SpectraTable
    # These two are None where the source cannot say.
    unmeasured: Sequence[Unmeasured] | None = None
    panel_checks: Sequence[PanelCheck] | None = None
    damage: Sequence[str] = field(default_factory=list)


def with_sample_list(records: FieldRecords, listed: SpectraTable) -> FieldRecords:
    """The list says what is missing, and gives each sample the columns that the data lack."""
    table, keys = records.table, list(map(id_key, listed.ids))
    rows = {key: row for row, key in reversed(list(enumerate(keys)))}
    found = [rows.get(id_key(name)) for name in table.ids]
    added = {
        name: ["" if row is None else cells[row] for row in found]
        for name, cells in listed.columns.items()
        if not table.has(name) and name != listed.id_column
    }
    measured, unmeasured = Counter(id_key(table.ids[row]) for row in counting_rows(table)), []
    for row, key in enumerate(keys):
        measured[key] -= 1  # an ID that is listed three times is wanted three times
        if measured[key] < 0:
            unmeasured.append(Unmeasured(listed.ids[row], {name: each[row] for name, each in listed.columns.items()}))
    return replace(records, table=replace(table, columns=table.columns | added), unmeasured=unmeasured)


def text_or_blanks(table: SpectraTable, column: str) -> list[str]:
    return table.text(column) if table.has(column) else [""] * len(table.ids)


def rows_that_say(table: SpectraTable, column: str, word: str) -> set[int]:
    return {row for row, cell in enumerate(text_or_blanks(table, column)) if cell.casefold() == word}


def counting_rows(table: SpectraTable) -> list[int]:
    """Neither rejected nor withdrawn."""
    out = rows_that_say(table, "accepted", "false") | rows_that_say(table, "withdrawn", "true")
    return [row for row in range(len(table.ids)) if row not in out]


def flags_of(table: SpectraTable) -> list[list[str]]:
    """`predict` keeps an export's own flags as `flags_data`."""
    columns = [cells for name, cells in table.columns.items() if re.fullmatch(r"flags(_data(_\d+)?)?", name)]
    return [
        list(dict.fromkeys(re.findall(r"\w+", " ".join(cells[row] for cells in columns))))
        for row in range(len(table.ids))
    ]


def local_time(written: str) -> datetime | None:
    try:
        return datetime.fromisoformat(written).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def dates_of(table: SpectraTable) -> list[str]:
    """From `time`, in this computer's time zone."""
    return [moment.date().isoformat() if moment else "" for moment in map(local_time, text_or_blanks(table, "time"))]


def with_dates(table: SpectraTable) -> SpectraTable:
    """With a column `date`, unless it has one."""
    if table.has("date") or not any(dates := dates_of(table)):
        return table
    return replace(table, columns=table.columns | {"date": dates})


def on_day(table: SpectraTable, day: date) -> SpectraTable:
    """`time` goes first, since a sample list's `date` may be that of sowing."""
    dates = dates_of(table)
    if not any(dates) and not any(dates := [cell[:10] for cell in text_or_blanks(table, "date")]):
        raise UserError("--date needs a column time or date: leave it out, or give an export.")
    return table.take([row for row, cell in enumerate(dates) if cell == day.isoformat()])
