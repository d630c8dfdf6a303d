"""A station as its inputs and interfaces see it: commands go in, and replies and the status come out."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial

from fielddaemon.station.commands.change_feed import ChangeFeed
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.deduplicate import deduplicate
from fielddaemon.station.commands.definitions import Command
from fielddaemon.station.commands.queue import CommandQueue, Heartbeat, answer
from fielddaemon.station.commands.repair import ALLOWANCE_S, RETRY_S, Repairer
from fielddaemon.station.commands.status import current_status
from fielddaemon.station.commands.table import entry_for
from fielddaemon.station.messages import Reply, Status

_STALE = Reply(ok=False, stale=True, text="The station had moved on, so this was not done: look again first.")


class Station:
    """Its public methods may be called from any thread."""

    def __init__(self, context: Context, heartbeat: Heartbeat) -> None:
        self.context = context
        self.journal = context.journal
        self.changes = ChangeFeed()
        self.wake_publisher: Callable[[], None] = lambda: None  # set by the wiring, if there is a broker
        self._heartbeat = heartbeat
        self._queue = CommandQueue(heartbeat)
        self._repairer = Repairer(context)
        self.journal.on_damage = self.wake

    def status(self) -> Status:
        return current_status(self.context)

    def submit(self, command: Command) -> Future[Reply]:
        if not entry_for(command).only_reads:
            return self._queue.submit(command)
        outcome: Future[Reply] = Future()
        outcome.set_result(answer(self._run_handler, command))
        return outcome

    def execute(self, command: Command) -> Reply:
        return self.submit(command).result()

    def wake(self) -> None:
        """An input's status has changed."""
        self._queue.wake()

    def running(self) -> AbstractContextManager[None]:
        return self._queue.running(self._handle, self._attend)

    def _handle(self, command: Command) -> Reply:
        self._heartbeat(entry_for(command).allowance_s(self.context.settings.spectrometer))
        self.changes.begin(command)
        with self.journal.syncing_spare_last():  # so the broker waits for one sync, and the operator for both
            reply = answer(partial(deduplicate, self.journal, partial(answer, self._run_handler)), command)
            self.wake_publisher()
        self.changes.end(command, reply)
        return reply

    def _run_handler(self, command: Command) -> Reply:
        if command.seen not in (None, self.context.tracker.revision):
            return _STALE
        return entry_for(command).handler(self.context, command)

    def _attend(self) -> float:
        """Catch up with the journal, the instrument and the clock, and say how long they can be left."""
        if self._repairer.is_due:
            self._heartbeat(ALLOWANCE_S)
            self._repairer.repair()
        pause, instrument = math.inf, None
        if spectrometer := self.context.spectrometer:
            spectrometer.procedure.link_is(spectrometer.driver.session)
            pause, instrument = spectrometer.procedure.until_next_change_s, spectrometer.driver.instrument
        self.context.runner.foresee(instrument.wavelengths if instrument else None)
        self.wake_publisher()
        self.changes.changed()
        return min(pause, RETRY_S) if self.journal.damage else pause
