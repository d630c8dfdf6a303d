"""Where the operator has got to: the leaf in hand, and the ID that is next. Only an `Edit` changes either."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from fielddaemon.errors import UserError
from fielddaemon.station.journal.records import RecordWriter
from fielddaemon.station.journal.sample_list import ListRow, SampleList
from fielddaemon.station.journal.samples import Sample, read_sample, sample_of_result
from fielddaemon.station.journal.store import JournalError
from fielddaemon.station.messages import NextSample
from fielddaemon.station.procedure.sample_states import Hand, SampleChange, SampleState


@dataclass
class Progress:
    """It is kept in the journal, so add fields with defaults."""

    counted: str  # the next ID when the list gives none
    row: int = 1  # of the list
    typed: str | None = None  # the next ID, ahead of both
    hand: Hand = field(default_factory=Hand)


_PROGRESS = TypeAdapter(Progress)


def count_up(sample_id: str) -> str:
    """plot7-009 is followed by plot7-010, and leaf by leaf-2."""
    if not (found := re.fullmatch(r"(.*?)(\d+)(\D*)", sample_id)):
        return f"{sample_id}-2"
    return f"{found[1]}{int(found[2]) + 1:0{len(found[2])}}{found[3]}"


class Tracker:
    def __init__(self, records: RecordWriter, positions: int) -> None:
        self._records = records
        self._journal = journal = records.journal
        self.positions = positions
        self.sample_list = SampleList(journal)
        # Replaced as a whole after each commit, for other threads.
        self.progress = Progress(f"{records.station}-1")
        self.operator: str | None = None
        if saved := journal.recall("place"):
            self._resume(saved)

    def in_hand(self) -> Sample:
        hand = self.progress.hand
        if hand.has_spectrum and hand.key:
            return read_sample(self._journal, hand.key)
        if hand.state is SampleState.EMPTY:
            raise UserError("There is no sample in hand: measure the leaf first, or name the sample that you mean.")
        raise UserError(f"{hand.sample_id} has no accepted measurement: measure it first, or name another sample.")

    def named_or_in_hand(self, result_id: str | None) -> Sample:
        return sample_of_result(self._journal, result_id) if result_id else self.in_hand()

    def upcoming_id(self, progress: Progress) -> str:
        """That of the next scan, unless the scan names its own."""
        return progress.hand.sample_id if progress.hand.position else self.next_in_order(progress)

    def next_in_order(self, progress: Progress) -> str:
        row = self.sample_list.at(progress.row)
        return progress.typed or (row.sample_id if row else progress.counted)

    def status(self) -> NextSample:
        progress, size = self.progress, self.sample_list.size()
        sample_id = self.upcoming_id(progress)
        row = None if progress.hand.is_unfinished else self.row_for(progress, sample_id)
        return NextSample(
            sample_id=sample_id,
            position=progress.hand.position or 1,
            positions=self.positions,
            list_size=size or None,
            list_done=self.sample_list.count_done() if size else None,
            list_row=row.number if row else None,
        )

    def row_for(self, progress: Progress, sample_id: str) -> ListRow | None:
        row = self.sample_list.at(progress.row)
        return row if row and row.sample_id == sample_id else self.sample_list.find(sample_id, progress.row)

    @contextmanager
    def edit(self) -> Iterator[Progress]:
        """One commit, which ends by saving the progress as the block left it."""
        with self._journal.transaction():
            yield (progress := replace(self.progress))
            self._save(progress, self.operator)
        self.progress = progress

    def scan_failed(self, aimed: Hand) -> None:
        """The operator has gone on to that leaf, even if there is no room to write it down."""
        try:
            with self.edit() as progress:
                progress.hand = aimed
        except JournalError:
            self.progress = replace(self.progress, hand=aimed)

    def set_operator(self, name: str | None) -> None:
        self._save(self.progress, name)
        self.operator = name

    def _save(self, progress: Progress, operator: str | None) -> None:
        self._journal.remember("place", {"progress": asdict(progress), "operator": operator})

    def _resume(self, saved: dict[str, Any]) -> None:
        self.operator = saved["operator"]
        progress = _PROGRESS.validate_python(saved["progress"]) if "progress" in saved else self._from_flags(saved)
        hand = progress.hand
        if hand.state is SampleState.PARTIAL and hand.key:  # the setting `positions` may have changed
            hand = hand.with_positions(len(read_sample(self._journal, hand.key).positions), self.positions)
        self.progress = replace(progress, hand=hand.after(SampleChange.INTERRUPTED))

    def _from_flags(self, saved: dict[str, Any]) -> Progress:
        """Journals of version 0.1.0 describe the leaf in hand by flags."""
        progress = Progress(saved["counted"], saved["row"], saved["typed"])
        if saved["open"] and saved["last"]:
            sample = read_sample(self._journal, saved["last"])
            progress.hand = Hand(SampleState.PARTIAL, sample.sample_id, sample.id)
        elif saved["coming"]:
            sample_id = saved["coming_as"] or self.next_in_order(progress)
            progress.hand = Hand(SampleState.UNMEASURED, sample_id, saved["coming"])
        return progress
