"""Where the operator has got to. It is saved in the same commit as whatever moves it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from fielddaemon.errors import UserError
from fielddaemon.station.commands import Move, SetNext, SetOperator
from fielddaemon.station.journal.listed import Listed, Row
from fielddaemon.station.journal.store import Journal, JournalError
from fielddaemon.station.messages import NextSample, Reply
from fielddaemon.station.samples.history import Sample, read_sample


@dataclass
class Place:
    """Part of the file format: add fields with defaults."""

    counted: str  # the next ID when the list gives none
    row: int = 1  # of the list
    typed: str | None = None  # the next ID, ahead of both
    operator: str | None = None
    last: str | None = None  # the sample last accepted, unless it was withdrawn
    open: bool = False  # it lacks positions, and the next measurement adds one
    in_hand: bool = False  # nothing has been rejected or undone since, so a meter reading is for it
    coming: str | None = None  # the id that the next sample will take, where the meter has come first
    coming_as: str | None = None  # the ID under which that one has been tried, and rejected


def count_up(sample_id: str) -> str:
    """plot7-009 is followed by plot7-010, and leaf by leaf-2."""
    if not (found := re.fullmatch(r"(.*?)(\d+)(\D*)", sample_id)):
        return f"{sample_id}-2"
    return f"{found[1]}{int(found[2]) + 1:0{len(found[2])}}{found[3]}"


class Order:
    """Decides which sample is next: an unfinished one, a typed ID, the list's next row, or a count."""

    def __init__(self, station: str, journal: Journal, positions: int) -> None:
        self._first = f"{station}-1"
        self._journal = journal
        self._let_go = False  # and the journal could not be told
        self.positions = positions
        self.listed = Listed(journal)

    @property
    def place(self) -> Place:
        place = Place(**self._journal.recall("place") or {"counted": self._first})
        place.in_hand &= not self._let_go
        return place

    @contextmanager
    def moving(self) -> Iterator[Place]:
        """One commit, which ends by saving the place as the block left it."""
        with self._journal.transaction():
            yield (place := self.place)
            self._journal.remember("place", vars(place))
        self._let_go = False

    def let_go(self) -> None:
        """The operator has moved on to a sample of which there is no record."""
        self._let_go = True
        with suppress(JournalError), self.moving():
            pass

    def unfinished(self, place: Place) -> Sample | None:
        sample = read_sample(self._journal, place.last) if place.open and place.last else None
        return sample if sample and len(sample.positions) < self.positions else None

    def choose(self, place: Place, sample_id: str | None) -> tuple[str, Row | None]:
        """A new sample's ID, and its row in the list."""
        if given := sample_id or place.typed:
            return given, self.listed.find(given, place.row)
        row = self.listed.at(place.row)
        return row.sample_id if row else place.counted, row

    def begun(self, place: Place, sample: str, sample_id: str, row: Row | None) -> None:
        if row:
            self.listed.tick(row, sample)
            place.row = self.listed.next_to_do(row.number)
        elif sample_id in (place.typed, place.counted):
            place.counted = count_up(sample_id)
        place.typed = None

    def withdrawn(self, place: Place, sample: Sample, was_latest: bool) -> None:
        """Its row is to do again. If it was the latest, it is also next."""
        row = self.listed.untick(sample.id)
        if was_latest and row:
            place.row, place.typed = row.number, None
        elif was_latest and place.counted == count_up(sample.sample_id):
            place.counted = sample.sample_id

    def relabelled(self, place: Place, sample: Sample, sample_id: str) -> Row | None:
        """The order goes on as if the sample had had this ID from the start. Gives its new row."""
        is_last, typed = sample.id == place.last, place.typed
        overtook = sample_id == place.counted
        self.withdrawn(place, sample, is_last)
        if row := self.listed.find(sample_id, place.row):
            self.listed.tick(row, sample.id)
            if is_last or row.number == place.row:
                place.row = self.listed.next_to_do(row.number)
        elif overtook or sample_id == place.counted:
            place.counted = count_up(sample_id)
        place.typed = typed
        return row

    def status(self) -> NextSample:
        place, size = self.place, self.listed.size()
        sample_id, row = self.choose(place, None)
        sample = self.unfinished(place)
        return NextSample(
            sample_id=sample.sample_id if sample else sample_id,
            position=len(sample.positions) + 1 if sample else 1,
            positions=self.positions,
            list_size=size or None,
            list_done=self.listed.count_done() if size else None,
            list_row=row.number if row and not sample else None,
        )

    def move(self, command: Move) -> Reply:
        with self.moving() as place:
            if command.command == "back":
                self._back(place)
            elif self.unfinished(place):
                pass  # it keeps the positions that it has
            elif place.typed:
                place.typed = None
            elif self.listed.at(place.row):
                place.row = self.listed.next_to_do(place.row)
            else:
                place.counted = count_up(place.counted)
            # Meter readings that were waiting were for the sample that is now passed over.
            place.open, place.coming, place.coming_as = False, None, None
        return self.announce()

    def set_next(self, command: SetNext) -> Reply:
        with self.moving() as place:
            row = self.listed.find(command.sample_id, place.row)
            place.row, place.typed = (row.number, None) if row else (place.row, command.sample_id)
            place.open = False
        return self.announce("" if row or not self.listed.size() else ", which is not in the list")

    def set_operator(self, command: SetOperator) -> Reply:
        with self.moving() as place:
            place.operator = command.name
        return Reply(ok=True, text=f"The operator is {command.name}." if command.name else "No operator is named.")

    def announce(self, remark: str = "") -> Reply:
        return Reply(ok=True, text=f"Next is {self.status().sample_id}{remark}.")

    def _back(self, place: Place) -> None:
        if place.typed:
            place.typed = None
        elif self.listed.at(place.row - 1):
            place.row -= 1
        else:
            raise UserError("There is no earlier row in a sample list: type the ID that you want next.")
