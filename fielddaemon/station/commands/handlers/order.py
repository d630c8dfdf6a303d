"""`skip`, `back`, `next` and `list`: choosing the next sample. Each ends the leaf in hand."""

import hashlib
from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import Back, LoadList, SetNext, Skip
from fielddaemon.station.commands.subprocess_jobs.run import run_job
from fielddaemon.station.commands.tracker import Tracker, count_up
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.sample_states import SampleChange

Rows = list[tuple[str, dict[str, str]]]


def skip(context: Context, _: Skip) -> Reply:
    tracker = context.tracker
    with tracker.edit() as progress:
        if progress.hand.is_unfinished or tracker.upcoming_id(progress) != tracker.next_in_order(progress):
            pass  # only the leaf in hand is passed over, and it keeps the positions that it has
        elif progress.typed:
            progress.typed = None
        elif tracker.sample_list.at(progress.row):
            progress.row = tracker.sample_list.next_to_do(progress.row)
        else:
            progress.counted = count_up(progress.counted)
        progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    return _announce(tracker)


def back(context: Context, _: Back) -> Reply:
    with context.tracker.edit() as progress:
        if progress.typed:
            progress.typed = None
        elif context.tracker.sample_list.at(progress.row - 1):
            progress.row -= 1
        else:
            raise UserError("There is no earlier row in a sample list: type the ID that you want next.")
        progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    return _announce(context.tracker)


def set_next(context: Context, command: SetNext) -> Reply:
    tracker = context.tracker
    with tracker.edit() as progress:
        row = tracker.sample_list.find(command.sample_id, progress.row)
        progress.row, progress.typed = (row.number, None) if row else (progress.row, command.sample_id)
        if progress.hand.has_spectrum or progress.hand.sample_id != command.sample_id:
            progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    return _announce(tracker, "" if row or not tracker.sample_list.size() else ", which is not in the list")


def load_list(context: Context, command: LoadList) -> Reply:
    rows = _read(Path(command.path) if command.path else None, command.id_column)
    _use(context.tracker, rows, edited=False)
    return _announce(context.tracker, f", the first of {len(rows)}" if rows else ", and there is no list")


def follow_configured_list(context: Context) -> None:
    """At the start: take the list in station.toml, if it has changed. An edit to a list keeps its place."""
    settings, journal = context.settings.measuring, context.journal
    path, earlier = settings.sample_list, journal.recall("configured_list")
    now = [str(path), hashlib.sha256(path.read_bytes()).hexdigest(), settings.id_column] if path else None
    if now != earlier:
        rows = _read(path, settings.id_column)
        with journal.transaction():
            _use(context.tracker, rows, edited=bool(now and earlier and now[0] == earlier[0]))
            journal.remember("configured_list", now)


def _use(tracker: Tracker, rows: Rows, edited: bool) -> None:
    sample_list = tracker.sample_list
    with tracker.edit() as progress:
        was = sample_list.at(progress.row) if edited else None  # a finished list starts again
        sample_list.replace(rows, keep_done=was is not None)
        row = sample_list.find(was.sample_id, progress.row) if was else None
        progress.row, progress.typed = row.number if row else sample_list.next_to_do(0), None
        if was is None:
            progress.hand = progress.hand.after(SampleChange.MOVED_ON)


def _read(path: Path | None, id_column: str | None) -> Rows:
    return run_job("list", str(path), id_column or "") if path else []


def _announce(tracker: Tracker, remark: str = "") -> Reply:
    return Reply(ok=True, text=f"Next is {tracker.upcoming_id(tracker.progress)}{remark}.")
