"""The operator's latest actions, for undo and redo. They are kept in the journal's memory, so they outlast a restart.

An explicit withdrawal is an action like any other. A new action ends the redoing of those that were undone.
"""

from dataclasses import dataclass

from pydantic import TypeAdapter

from fielddaemon.station.commands.edit import Effect
from fielddaemon.station.commands.progress import Progress
from fielddaemon.station.journal.store import Journal

DEPTH = 50
WITHDRAWAL = "withdrawal"


@dataclass(frozen=True)
class Action:
    """It is kept in the journal, so add fields with defaults."""

    kind: str
    words: str  # such as "the reading 42.5 of plot-7"
    run: str  # names the run of the station in which it was made
    effects: list[Effect]
    before: Progress
    after: Progress


_ACTION = TypeAdapter(Action)


class ActionHistory:
    """Actions are numbered. Those in range(oldest, done) can be undone, and those in range(done, end) redone."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def last(self) -> Action | None:
        oldest, done, _ = self._span()
        return self._action(done - 1) if done > oldest else None

    def last_undone(self) -> Action | None:
        _, done, end = self._span()
        return self._action(done) if done < end else None

    def to_redo(self) -> Action | None:
        """What `redo` does again or, if it is a withdrawal that has not been undone, takes back."""
        last = self.last()
        return self.last_undone() or (last if last and last.kind == WITHDRAWAL else None)

    def add(self, action: Action) -> None:
        oldest, done, _ = self._span()
        self._journal.remember(f"action:{done % DEPTH}", _ACTION.dump_python(action, mode="json"))
        self._journal.remember("actions", [max(oldest, done + 1 - DEPTH), done + 1, done + 1])

    def step(self, by: int, can_return: bool = True) -> None:
        oldest, done, end = self._span()
        self._journal.remember("actions", [oldest, done + by, end if can_return else done + by])

    def clear(self) -> None:
        self._journal.remember("actions", None)

    def _span(self) -> list[int]:
        return self._journal.recall("actions") or [0, 0, 0]

    def _action(self, number: int) -> Action:
        return _ACTION.validate_python(self._journal.recall(f"action:{number % DEPTH}"))
