"""The sample list in use. It lives in the journal, so that its length costs no memory."""

import json
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.rows import RowChange
from fielddaemon.station.journal.store import Journal

SKIPPED = ""  # the mark of a row that was passed over on purpose
_NOT_DONE = "coalesce(done, '') = ''"


class ListRow(NamedTuple):
    number: int  # from 1
    sample_id: str
    columns: dict[str, str]
    mark: str | None  # the key of the sample that was measured for it, or SKIPPED

    @property
    def done(self) -> bool:
        return bool(self.mark)

    @property
    def state(self) -> Literal["done", "skipped", "missing"]:
        return "done" if self.done else "skipped" if self.mark == SKIPPED else "missing"


def all_rows(journal: JournalReader) -> list[ListRow]:
    return [ListRow(number, name, json.loads(columns), mark) for number, name, columns, mark in journal.table("listed")]


class SampleList:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def replace(self, rows: Iterable[tuple[str, dict[str, str]]], marks: Mapping[str, list[str]]) -> None:
        unused = {sample_id: iter(own) for sample_id, own in marks.items()}
        self._journal.write(RowChange("listed"))
        for number, (sample_id, columns) in enumerate(rows, 1):
            mark = next(unused[sample_id], None) if sample_id in unused else None
            self._journal.write(RowChange("listed", (number, sample_id, json.dumps(columns), mark)))

    def marks(self) -> dict[str, list[str]]:
        """By ID, in the order listed."""
        marks: dict[str, list[str]] = {}
        for _, sample_id, _, mark in self._journal.table("listed", "done IS NOT NULL"):
            marks.setdefault(sample_id, []).append(mark)
        return marks

    def set_mark(self, number: int, mark: str | None) -> None:
        if row := self.at(number):
            self._journal.write(RowChange("listed", (number, row.sample_id, json.dumps(row.columns), mark)))

    def size(self) -> int:
        return int(self._journal.run("SELECT max(row) FROM listed")[0][0] or 0)

    def count_done(self) -> int:
        return int(self._journal.run("SELECT count(*) FROM listed WHERE done > ''")[0][0])

    def count_skipped(self) -> int:
        return int(self._journal.run("SELECT count(*) FROM listed WHERE done = ''")[0][0])

    def rows(self, start: int, limit: int) -> list[ListRow]:
        return self._select("row >= ? ORDER BY row", start, limit=limit)

    def not_done(self, after: int, limit: int) -> list[ListRow]:
        return self._select(f"row > ? AND {_NOT_DONE} ORDER BY row", after, limit=limit)

    def at(self, number: int) -> ListRow | None:
        return self._first("row = ?", number)

    def find(self, sample_id: str, start: int) -> ListRow | None:
        """Where an ID is listed more than once: the next from `start` that is still to do."""
        return self._first(f"sample_id = ? ORDER BY {_NOT_DONE} DESC, row < ?, row", sample_id, start)

    def first_missing(self) -> ListRow | None:
        return self._first("done IS NULL ORDER BY row")

    def row_of(self, key: str) -> ListRow | None:
        return self._first("done = ?", key)

    def _first(self, condition: str, *values: object) -> ListRow | None:
        return next(iter(self._select(condition, *values, limit=1)), None)

    def _select(self, condition: str, *values: object, limit: int) -> list[ListRow]:
        query = f"SELECT * FROM listed WHERE {condition} LIMIT ?"
        rows = self._journal.checked(query, [*values, limit])
        return [ListRow(number, sample_id, json.loads(columns), mark) for number, sample_id, columns, mark in rows]
