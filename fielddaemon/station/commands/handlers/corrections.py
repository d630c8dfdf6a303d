"""`relabel`, `note`, and the answers to the station's questions: `keep` and `replace`."""

from dataclasses import replace

from fielddaemon.errors import UserError
from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import AddNote, Keep, Relabel, Replace
from fielddaemon.station.commands.queries import open_queries, repeated_id_advice
from fielddaemon.station.journal.samples import is_latest, namesake, read_sample
from fielddaemon.station.messages import Noted, Reply
from fielddaemon.station.procedure.sample_states import SampleChange, SampleState


def relabel(context: Context, command: Relabel) -> Reply:
    sample, new = context.tracker.sample_for(command), command.sample_id
    with context.tracker.edit("relabel", f"relabelling {sample.sample_id} as {new}") as edit:
        hand, warnings = edit.progress.hand, []
        row = ordering.relabelled(edit, sample, new, hand.key == sample.id and is_latest(context.journal, sample))
        edit.relabel(sample.id, new, row.columns if row else {})
        if hand.key == sample.id:
            edit.progress.hand = replace(hand, sample_id=new)
        if namesake(context.journal, new, sample.id):
            edit.progress.queried = sample.id
            warnings.append(repeated_id_advice(new))
        if not row and edit.sample_list.size():
            warnings.append(f"{new} is not in the list: check its spelling.")
    return edit.reply(" ".join([f"{sample.sample_id} is now {new}.", *warnings]), doubtful=bool(warnings))


def note(context: Context, command: AddNote) -> Reply:
    sample = context.tracker.sample_for(command)
    with context.tracker.edit("note", f"the note on {sample.sample_id}") as edit:
        edit.add_event(Noted, sample, note=command.text)
    return edit.reply(f"The note is kept with {sample.sample_id}.")


def keep(context: Context, _: Keep) -> Reply:
    """The leaf that was asked for again or, if there is none, what was queried."""
    tracker, hand = context.tracker, context.tracker.progress.hand
    if hand.state in (SampleState.REPEAT, SampleState.ODD) and hand.key:
        taken = len(read_sample(context.journal, hand.key).positions)
        with tracker.edit("keep", f"keeping {hand.sample_id}") as edit:
            edit.progress.hand = hand.with_positions(taken, tracker.positions)
        tracker.recent.vouch_for_last(hand.key)
        return edit.reply(f"{hand.sample_id} is kept as it is. Next is {tracker.upcoming_id(edit.progress)}.")
    if not (queries := open_queries(context.journal, tracker.progress)):
        raise UserError("The station has nothing in doubt, so there is nothing to keep.")
    name = queries[0].sample_id or "the next sample"
    with tracker.edit("keep", f"keeping {name}") as edit:
        edit.progress.queried = None
    return edit.reply(f"Everything is kept for {name}.")


def replace_namesake(context: Context, command: Replace) -> Reply:
    """Withdraws the newest other sample of the same ID."""
    tracker = context.tracker
    queried = None if command.names_a_sample else tracker.progress.queried
    sample = read_sample(context.journal, queried) if queried else tracker.sample_for(command)
    if not (sample.standing and (other := namesake(context.journal, sample.sample_id, sample.id))):
        raise UserError(f"{sample.sample_id or 'The next sample'} does not share its ID, so it has nothing to replace.")
    with tracker.edit("replace", f"replacing the other {sample.sample_id}") as edit:
        for result in other.standing:
            edit.withdraw(result["id"])
        ordering.withdrawn(edit, other, comes_next=False)
        ordering.claimed(edit, sample.id, sample.sample_id)
        edit.progress.queried = None
        if edit.progress.hand.key == other.id:
            edit.progress.hand = edit.progress.hand.after(SampleChange.MOVED_ON)
    return edit.reply(f"The other {other.sample_id} is withdrawn{', with its readings' if other.readings else ''}.")
