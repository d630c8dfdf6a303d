"""What has just happened, for whoever is waiting to show it."""

import threading

from fielddaemon.station.commands.definitions import Command
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.messages import Reply

_MOST_ANSWERS = 16


class ChangeFeed:
    def __init__(self) -> None:
        self._run = new_id()[:8]  # so that no edition of an earlier run passes for one of this
        self._count = 0
        self._changed = threading.Condition()
        self.busy_with: str | None = None  # the name of the command under way
        self.outcome: tuple[str, Reply] | None = None  # the latest, with the edition that brought it
        self.answers: dict[str, Reply] = {}  # the latest, by their commands' ids; replaced whole, for other threads

    @property
    def edition(self) -> str:
        return f"{self._run}-{self._count}"

    def changed(self) -> None:
        with self._changed:
            self._count += 1
            self._changed.notify_all()

    def begin(self, command: Command) -> None:
        self.busy_with = command.command
        self.changed()

    def end(self, command: Command, reply: Reply) -> None:
        """A stale command is answered to its sender alone, so a double tap does not hide the first tap's outcome."""
        if command.id:
            self.answers = dict([*self.answers.items(), (command.id, reply)][-_MOST_ANSWERS:])
        self.busy_with = None
        if reply.text and not (reply.repeat or reply.stale):
            self.announce(reply)

    def announce(self, reply: Reply) -> None:
        with self._changed:
            self.changed()
            self.outcome = self.edition, reply

    def wait(self, edition: str, timeout: float) -> None:
        """Until there is a later one than that."""
        with self._changed:
            self._changed.wait_for(lambda: self.edition != edition, timeout)
