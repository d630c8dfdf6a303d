"""`skip`, `back` and `next`: choosing the next sample. Each ends the leaf in hand."""

from fielddaemon.errors import UserError
from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import Back, SetNext, Skip
from fielddaemon.station.commands.progress import count_up
from fielddaemon.station.journal.sample_list import SKIPPED
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.sample_states import SampleChange


def skip(context: Context, _: Skip) -> Reply:
    tracker = context.tracker
    upcoming = tracker.upcoming_id(tracker.progress)
    with tracker.edit("skip", f"skipping {upcoming}") as edit:
        progress = edit.progress
        if progress.hand.is_unfinished or upcoming != tracker.next_in_order(progress):
            pass  # only the leaf in hand is passed over, and it keeps the positions that it has
        elif progress.typed:
            progress.typed = None
        elif row := tracker.sample_list.at(progress.row):
            edit.mark(row, row.mark or SKIPPED)
            ordering.advance(edit, row)
        else:
            progress.counted = count_up(progress.counted)
        progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    return edit.reply(f"Next is {tracker.upcoming_id(progress)}.")


def back(context: Context, _: Back) -> Reply:
    with context.tracker.edit("back", "going back") as edit:
        progress = edit.progress
        if progress.typed:
            progress.typed = None
        elif edit.sample_list.at(progress.row - 1):
            progress.row -= 1
        else:
            raise UserError("There is no earlier row in a sample list: type the ID that you want next.")
        progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    return edit.reply(f"Next is {context.tracker.upcoming_id(progress)}.")


def set_next(context: Context, command: SetNext) -> Reply:
    with context.tracker.edit("next", f"making {command.sample_id} next") as edit:
        progress = edit.progress
        row = edit.sample_list.find(command.sample_id, progress.row)
        progress.row, progress.typed = (row.number, None) if row else (progress.row, command.sample_id)
        if progress.hand.has_spectrum or progress.hand.sample_id != command.sample_id:
            progress.hand = progress.hand.after(SampleChange.MOVED_ON)
    remark = "" if row or not edit.sample_list.size() else ", which is not in the list"
    return edit.reply(f"Next is {command.sample_id}{remark}.")
