"""`undo`, `relabel` and `note`. Each adds an event, and changes no entry."""

from dataclasses import replace

from fielddaemon.errors import UserError
from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import AddNote, Relabel, Undo
from fielddaemon.station.commands.handlers.meter import undo_reading
from fielddaemon.station.journal.samples import Sample, all_samples, read_sample, sample_of_result
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.messages import Noted, Relabelled, Reply, Undone
from fielddaemon.station.procedure.sample_states import Hand, SampleChange, SampleState


def undo(context: Context, command: Undo) -> Reply:
    """Withdraws the last measurement or, given a result, its whole sample."""
    if command.meter:
        return undo_reading(context, command)
    entry = next(context.journal.entries(MEASUREMENT, newest_first=True, data=False), None)
    newest = read_sample(context.journal, entry.about or entry.id) if entry else None
    if not command.result_id and newest and not newest.result["accepted"] and not newest.withdrawn:
        # Whoever presses undo after a rejection means that one, and must not lose the good sample before it.
        text = f"{newest.sample_id} was rejected, so it never counted: undo again for the one before."
        return Reply.of(_withdraw(context, newest, newest.id), text)
    if not (latest := next((each for each in all_samples(context.journal, True) if each.standing), None)):
        raise UserError("No sample has been accepted yet, or all are withdrawn: measure one first.")
    sample = sample_of_result(context.journal, command.result_id) if command.result_id else latest
    position = sample.result.get("position", 1)
    with context.tracker.edit() as progress:
        for result in sample.standing if command.result_id else [sample.result]:
            event = _withdraw(context, sample, result["id"])
        if sample.standing:
            hand = Hand(SampleState.PARTIAL, sample.sample_id, sample.id)
            progress.hand = hand.with_positions(len(sample.positions), context.tracker.positions)
        else:
            ordering.withdrawn(context.tracker, progress, sample, comes_next=sample.id == latest.id)
            if sample.id in (latest.id, progress.hand.key):
                progress.hand = progress.hand.after(SampleChange.MOVED_ON)
        progress.hand = progress.hand.after(SampleChange.INTERRUPTED)
    what = f"Position {position} of {sample.sample_id}" if sample.standing else sample.sample_id
    return Reply.of(event, f"{what} is withdrawn.")


def relabel(context: Context, command: Relabel) -> Reply:
    sample = context.tracker.named_or_in_hand(command.result_id)
    with context.tracker.edit() as progress:
        row = ordering.relabelled(context.tracker, progress, sample, command.sample_id)
        if progress.hand.key == sample.id:
            progress.hand = replace(progress.hand, sample_id=command.sample_id)
        event = context.records.add(
            Relabelled,
            sample.id,
            result_id=sample.result["id"],
            sample_id=command.sample_id,
            was=sample.sample_id,
            columns=row.columns if row else {},
        )
    return Reply.of(event, f"{sample.sample_id} is now {command.sample_id}.")


def note(context: Context, command: AddNote) -> Reply:
    sample = context.tracker.named_or_in_hand(command.result_id)
    event = context.records.add(Noted, sample.id, **sample.event_fields, note=command.text)
    return Reply.of(event, f"The note is kept with {sample.sample_id}.")


def _withdraw(context: Context, sample: Sample, result_id: str) -> Undone:
    sample.withdrawn.add(result_id)
    return context.records.add(Undone, sample.id, result_id=result_id, sample_id=sample.sample_id)
