"""`undo` and `redo`. Each adds events, and changes no entry."""

from dataclasses import replace

from fielddaemon.errors import UserError
from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import Redo, Undo
from fielddaemon.station.commands.edit import Edit
from fielddaemon.station.commands.history import WITHDRAWAL, Action
from fielddaemon.station.commands.queries import open_queries
from fielddaemon.station.commands.tracker import Tracker
from fielddaemon.station.journal.samples import Sample, is_latest, read_sample, sample_of_entry, samples_with_id
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.sample_states import Hand, SampleChange


def undo(context: Context, command: Undo) -> Reply:
    tracker, last = context.tracker, context.tracker.history.last()
    if command.last:
        if command.meter or command.names_a_sample:
            raise UserError("Undo either the last action, or something that you name, but not both.")
        if last is None:
            raise UserError("There is no action to undo: name the sample or reading to withdraw.")
        return _replay(context, last, forwards=False).reply(f"Undone: {last.words}.")
    entry = context.journal.get(command.result_id or "")
    if entry and (entry.kind == "meter" or (entry.kind in ("note", "estimate") and not command.meter)):
        return _withdraw_entry(tracker, sample_of_entry(context.journal, entry.id), entry.id)
    if command.meter:
        return _withdraw_last_reading(context, command)
    if command.names_a_sample:
        return _withdraw_measurements(context, tracker.sample_for(command), whole=True)
    # Whoever presses undo after a rejection means that one, and must not lose the good sample before it.
    if last and last.kind == "rejection":
        return _replay(context, last, forwards=False).reply(_never_counted(last.after.hand.sample_id))
    return _withdraw_newest_measurement(context)


def redo(context: Context, command: Redo) -> Reply:
    if command.names_a_sample:
        return _restore(context, command)
    if not (action := context.tracker.history.to_redo()):
        raise UserError("Nothing has been undone since the last action: name the sample to restore.")
    if context.tracker.history.last_undone():
        return _replay(context, action, forwards=True).reply(f"Done again: {action.words}.")
    return _replay(context, action, forwards=False, is_redo=True).reply(f"Taken back: {action.words}.")


def _replay(context: Context, action: Action, forwards: bool, is_redo: bool = False) -> Edit:
    """Put everything as the action left it, or as it found it."""
    tracker = context.tracker
    target, source = (action.after, action.before) if forwards else (action.before, action.after)
    hand = _hand_after_replay(
        context, target.hand, source.hand, trusted=(forwards or is_redo) and action.run == tracker.run
    )
    upcoming = tracker.upcoming_id(tracker.progress)
    with tracker.edit() as edit:
        for effect in action.effects if forwards else reversed(action.effects):
            edit.set(effect, effect.after if forwards else effect.before)
        edit.progress = replace(target, hand=hand)
        tracker.history.step(1 if forwards else -1, can_return=not is_redo)
    _remark_on_next(tracker, edit, upcoming)
    return edit


def _hand_after_replay(context: Context, target: Hand, source: Hand, trusted: bool) -> Hand:
    """After an undo or a restart, the leaf that was then in hand cannot be `trusted` to be there still."""
    now = context.tracker.progress.hand
    if target == source:
        return now
    if target.has_spectrum and replace(source, sample_id=target.sample_id) == target:  # only its label changed
        return replace(now, sample_id=target.sample_id) if now.key == target.key else now
    if target.key and not target.has_spectrum and context.journal.get(target.key):
        return Hand()  # the readings that were waiting have gone to a sample since
    return target if trusted else target.after(SampleChange.INTERRUPTED)


def _withdraw_newest_measurement(context: Context) -> Reply:
    passed_an_accepted_one = False
    for entry in context.journal.entries(MEASUREMENT, newest_first=True, data=False):
        sample = read_sample(context.journal, entry.about or entry.id)
        accepted, counts = sample.result["accepted"], entry.id not in sample.withdrawn
        if accepted and counts:
            return _withdraw_measurements(context, sample, whole=False)
        if counts and not passed_an_accepted_one:
            with context.tracker.edit(WITHDRAWAL, f"withdrawing the rejected {sample.sample_id}") as edit:
                edit.withdraw(entry.id)
            return edit.reply(_never_counted(sample.sample_id))
        passed_an_accepted_one |= accepted
    raise UserError("No sample has been accepted yet, or all are withdrawn: measure one first.")


def _withdraw_measurements(context: Context, sample: Sample, whole: bool) -> Reply:
    tracker, latest = context.tracker, is_latest(context.journal, sample)
    results = sample.standing if whole else [sample.result]
    remains = len(results) < len(sample.standing)
    what = f"position {sample.result.get('position', 1)} of {sample.sample_id}" if remains else sample.sample_id
    upcoming = tracker.upcoming_id(tracker.progress)
    with tracker.edit(WITHDRAWAL, f"withdrawing {what}") as edit:
        for result in results:
            edit.withdraw(result["id"])
        if remains:
            edit.progress.hand = _reopened(tracker, sample, read_sample(context.journal, sample.id))
        else:
            ordering.withdrawn(edit, sample, comes_next=latest)
            if latest or edit.progress.hand.key == sample.id:
                edit.progress.hand = edit.progress.hand.after(SampleChange.MOVED_ON)
    _remark_on_next(tracker, edit, upcoming)
    return edit.reply(f"{'P' + what[1:] if remains else what} is withdrawn.")


def _reopened(tracker: Tracker, was: Sample, now: Sample) -> Hand:
    """The hand after one position is withdrawn. A retake may have been of a sample that was finished long ago."""
    hand = tracker.progress.hand.aimed_at_retake(now.id, now.sample_id, now.result.get("position", 1))
    if len(now.positions) < len(was.positions):
        hand = replace(hand, closed=False)
    elif now.result.get("measure_again"):
        return hand
    return hand.with_positions(len(now.positions), tracker.positions).after(SampleChange.INTERRUPTED)


def _withdraw_last_reading(context: Context, command: Undo) -> Reply:
    waiting = None if command.names_a_sample else context.tracker.progress.hand.key
    sample = read_sample(context.journal, waiting) if waiting else context.tracker.sample_for(command)
    if not sample.readings:
        raise UserError(f"There is no meter reading on {sample.sample_id or 'the next sample'}, so nothing was undone.")
    return _withdraw_entry(context.tracker, sample, next(reversed(sample.readings)))


def _withdraw_entry(tracker: Tracker, sample: Sample, entry_id: str) -> Reply:
    words = sample.words_for(entry_id)
    if entry_id in sample.withdrawn:
        raise UserError(f"T{words[1:]} is withdrawn already, so nothing was undone.")
    with tracker.edit(WITHDRAWAL, f"withdrawing {words}") as edit:
        edit.withdraw(entry_id)
    return edit.reply(f"T{words[1:]} is withdrawn.")


def _restore(context: Context, command: Redo) -> Reply:
    """A reading, a note or an estimate; or of a sample, the measurements that were last withdrawn together."""
    journal, tracker = context.journal, context.tracker
    if command.result_id:
        sample = sample_of_entry(journal, command.result_id)
    else:
        named = (each for each in samples_with_id(journal, command.sample or "") if each.last_withdrawn_results)
        if not (found := next(named, None)):
            raise UserError(f"No withdrawn sample is named {command.sample}: check the ID.")
        sample = found
    if command.result_id and not (sample.is_leaf and command.result_id in sample.details):
        words = sample.words_for(command.result_id)
        entries = [command.result_id] if command.result_id in sample.withdrawn else []
    else:
        words, entries = sample.sample_id, sample.last_withdrawn_results
    if not entries:
        raise UserError(f"There is nothing to restore: {words} is not withdrawn, or was rejected.")
    upcoming = tracker.upcoming_id(tracker.progress)
    with tracker.edit("restore", f"restoring {words}") as edit:
        for entry_id in entries:
            edit.restore(entry_id)
        if sample.is_leaf and entries[0] in sample.details:
            ordering.claimed(edit, sample.id, sample.sample_id)
            edit.progress.queried = sample.id
            edit.remarks += [query.text for query in open_queries(journal, edit.progress)]
            if (hand := edit.progress.hand).key == sample.id and hand.is_unfinished:
                taken = len(read_sample(journal, sample.id).positions)
                edit.progress.hand = hand.with_positions(taken, tracker.positions)
    _remark_on_next(tracker, edit, upcoming)
    return edit.reply(f"Restored: {words}.")


def _remark_on_next(tracker: Tracker, edit: Edit, was: str) -> None:
    if (upcoming := tracker.upcoming_id(edit.progress)) != was:
        edit.remarks.append(f"Next is {upcoming}.")


def _never_counted(sample_id: str) -> str:
    return f"That scan of {sample_id} was rejected, so it never counted: undo again for the one before."
