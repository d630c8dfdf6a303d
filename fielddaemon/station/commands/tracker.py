"""The leaf in hand, and the ID that is next. They change only within `edit`, in the same commit as their cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import AboutASample
from fielddaemon.station.commands.edit import Edit
from fielddaemon.station.commands.history import Action, ActionHistory
from fielddaemon.station.commands.progress import Progress
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.records import RecordWriter
from fielddaemon.station.journal.sample_list import ListRow, SampleList
from fielddaemon.station.journal.samples import Sample, read_sample, sample_of_result, sample_with_id
from fielddaemon.station.procedure.recent_leaves import RecentLeaves
from fielddaemon.station.procedure.sample_states import Hand, SampleChange, SampleState

_PROGRESS = TypeAdapter(Progress)


class Tracker:
    def __init__(self, records: RecordWriter, positions: int) -> None:
        self._records = records
        self._journal = journal = records.journal
        self.positions = positions
        self.sample_list = SampleList(journal)
        self.history = ActionHistory(journal)
        self.recent = RecentLeaves()
        self.run = self.revision = new_id()[:8]
        self.progress = Progress(f"{records.station}-1")  # replaced as a whole after each commit, for other threads
        self.operator: str | None = None
        if saved := journal.recall("place"):
            self._resume(saved)

    def reload(self) -> None:
        """After a repair of the journal, which may have brought back what could not be read at the start."""
        if self.revision == self.run and (saved := self._journal.recall("place")):
            self._resume(saved)

    def sample_for(self, command: AboutASample) -> Sample:
        """The one that it names, or else the leaf in hand."""
        if command.result_id:
            return sample_of_result(self._journal, command.result_id)
        if command.sample:
            return sample_with_id(self._journal, command.sample)
        hand = self.progress.hand
        if hand.has_spectrum and hand.key:
            return read_sample(self._journal, hand.key)
        if hand.state is SampleState.EMPTY:
            raise UserError("There is no sample in hand: measure the leaf first, or name the sample that you mean.")
        raise UserError(f"{hand.sample_id} has no accepted measurement: measure it first, or name another sample.")

    def upcoming_id(self, progress: Progress) -> str:
        """That of the next scan, unless the scan names its own."""
        return progress.hand.sample_id if progress.hand.position else self.next_in_order(progress)

    def next_in_order(self, progress: Progress) -> str:
        row = self.sample_list.at(progress.row)
        return progress.typed or (row.sample_id if row else progress.counted)

    def row_for(self, progress: Progress, sample_id: str) -> ListRow | None:
        row = self.sample_list.at(progress.row)
        return row if row and row.sample_id == sample_id else self.sample_list.find(sample_id, progress.row)

    @contextmanager
    def edit(self, kind: str | None = None, words: str = "") -> Iterator[Edit]:
        """One commit, which ends by saving the progress as the block left it. With a `kind`, it can be undone."""
        edit = Edit(self._records, self.sample_list, replace(self.progress))
        edit.name = (kind, words) if kind else None
        with self._journal.transaction():
            yield edit
            self._return_to_missing_rows(edit.progress)
            edit.remarks += self._left_behind(edit)
            if edit.name:
                self.history.add(Action(*edit.name, self.run, edit.effects, self.progress, edit.progress))
            self._save(edit.progress, self.operator)
        self.progress = edit.progress
        self.recent.forget([each.target for each in edit.effects if each.kind == "entry" and not each.after])
        self.new_revision()

    def new_revision(self) -> None:
        """From now on, a command that has `seen` the earlier one is refused."""
        self.revision = new_id()[:8]

    def scan_failed(self, aimed: Hand) -> None:
        """The operator has gone on to that leaf, even if there is no room to write it down."""
        try:
            with self.edit("rejection", f"the failed scan of {aimed.sample_id}") as edit:
                edit.progress.hand = aimed
        except JournalError:
            self.progress = replace(self.progress, hand=aimed)
            self.new_revision()

    def set_operator(self, name: str | None) -> None:
        self._save(self.progress, name)
        self.operator = name

    def _return_to_missing_rows(self, progress: Progress) -> None:
        """No ID is invented while a row is missing."""
        if not self.sample_list.at(progress.row) and (missing := self.sample_list.first_missing()):
            progress.row, progress.second_round = missing.number, True

    def _left_behind(self, edit: Edit) -> list[str]:
        """What the operator should know of a leaf that this action takes out of the hand."""
        old = self.progress.hand
        if not old.key or old.key == edit.progress.hand.key:
            return []
        if not old.has_spectrum and read_sample(self._journal, old.key).readings:
            return [f"The readings that were waiting for {old.sample_id} go to no sample."]
        if old.state is SampleState.REPEAT and read_sample(self._journal, old.key).standing:
            return [f"{old.sample_id} was not measured again, and is kept as it is."]
        return []

    def _save(self, progress: Progress, operator: str | None) -> None:
        self._journal.remember(
            "place", {"progress": _PROGRESS.dump_python(progress, mode="json"), "operator": operator}
        )

    def _resume(self, saved: dict[str, Any]) -> None:
        self.operator = saved["operator"]
        progress = _PROGRESS.validate_python(saved["progress"]) if "progress" in saved else self._from_flags(saved)
        self._return_to_missing_rows(progress)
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
