"""The part of the status that concerns samples: the next, the one in hand, queries, and what can be undone."""

from typing import Any

from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.history import Action
from fielddaemon.station.commands.progress import Progress
from fielddaemon.station.commands.queries import open_queries
from fielddaemon.station.commands.tracker import Tracker
from fielddaemon.station.journal.samples import read_sample
from fielddaemon.station.messages import ActionName, InHand, NextSample
from fielddaemon.station.procedure.sample_states import Hand, SampleState


def sample_status(context: Context) -> dict[str, Any]:
    """As fields of the status."""
    tracker = context.tracker
    revision = tracker.revision  # first, so that it is never newer than what comes with it
    progress, to_undo, to_redo = tracker.progress, tracker.history.last(), tracker.history.to_redo()
    return {
        "revision": revision,
        "next": _next(tracker, progress),
        "in_hand": _in_hand(context, progress.hand),
        "queries": open_queries(context.journal, progress),
        "undo": to_undo and ActionName(kind=to_undo.kind, text=to_undo.words),
        "redo": to_redo and ActionName(kind=to_redo.kind, text=_redo_words(to_redo, to_undo)),
    }


def _redo_words(to_redo: Action, to_undo: Action | None) -> str:
    return f"take back {to_redo.words}" if to_redo == to_undo else f"redo {to_redo.words}"


def _next(tracker: Tracker, progress: Progress) -> NextSample:
    hand, sample_list, sample_id = progress.hand, tracker.sample_list, tracker.upcoming_id(progress)
    fields: dict[str, Any] = {}
    if size := sample_list.size():
        row = sample_list.row_of(hand.key) if hand.is_unfinished and hand.key else tracker.row_for(progress, sample_id)
        left_out = sample_list.not_done(after=0, limit=10) if progress.second_round else []
        fields = {
            "list_size": size,
            "list_done": sample_list.count_done(),
            "list_skipped": sample_list.count_skipped(),
            "list_row": row.number if row else None,
            "left_out": [each.sample_id for each in left_out] or None,
        }
    return NextSample(sample_id=sample_id, position=hand.position or 1, positions=tracker.positions, **fields)


def _in_hand(context: Context, hand: Hand) -> InHand | None:
    if hand.state is SampleState.EMPTY:
        return None
    result = read_sample(context.journal, hand.key).result if hand.has_spectrum and hand.key else {}
    to_retake = {SampleState.REPEAT: hand.position, SampleState.ODD: result.get("odd_position")}.get(hand.state)
    return InHand(state=hand.state, sample_id=hand.sample_id, result_id=result.get("id"), retake_position=to_retake)
