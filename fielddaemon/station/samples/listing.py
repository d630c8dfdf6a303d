"""Putting a sample list to use."""

import hashlib
from pathlib import Path

from fielddaemon.station.commands import LoadList
from fielddaemon.station.errands.call import errand
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply
from fielddaemon.station.samples.place import Order
from fielddaemon.station.samples.settings import MeasuringSettings


class Listing:
    def __init__(self, journal: Journal, order: Order) -> None:
        self._journal = journal
        self._order = order

    def follow(self, settings: MeasuringSettings) -> None:
        """At the start: take the list in station.toml, if it has changed. An edit to a list keeps its place."""
        path, earlier = settings.sample_list, self._journal.recall("configured_list")
        now = [str(path), hashlib.sha256(path.read_bytes()).hexdigest(), settings.id_column] if path else None
        if now != earlier:
            rows = _read(path, settings.id_column)
            with self._journal.transaction():
                self._use(rows, edited=bool(now and earlier and now[0] == earlier[0]))
                self._journal.remember("configured_list", now)

    def load(self, command: LoadList) -> Reply:
        rows = _read(Path(command.path) if command.path else None, command.id_column)
        self._use(rows, edited=False)
        return self._order.announce(f", the first of {len(rows)}" if rows else ", and there is no list")

    def _use(self, rows: list[tuple[str, dict[str, str]]], edited: bool) -> None:
        listed = self._order.listed
        with self._order.moving() as place:
            was = listed.at(place.row) if edited else None  # a finished list starts again
            listed.replace(rows, keep_done=was is not None)
            row = listed.find(was.sample_id, place.row) if was else None
            place.row, place.typed = row.number if row else listed.next_to_do(0), None
            if was is None:
                place.open, place.coming, place.coming_as = False, None, None


def _read(path: Path | None, id_column: str | None) -> list[tuple[str, dict[str, str]]]:
    return errand("list", str(path), id_column or "") if path else []
