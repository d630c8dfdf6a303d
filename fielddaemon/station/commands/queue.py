"""The one command queue, and the thread that carries its commands out one at a time.

Only this thread changes the procedure or adds to the journal, so neither needs to fear a race.
"""

import logging
import math
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import Command
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.messages import Reply, since
from fielddaemon_drivers.errors import DriverError
from fielddaemon_models.errors import ModelError

# Tells a watchdog that the thread lives, and may be silent for so many seconds more. Returns when to call it again.
Heartbeat = Callable[[float], float]

MAX_WAITING = 32
_RETRY_S = 5

_BUSY = Reply(ok=False, text="The station has too many commands waiting: try again when it has caught up.")
_STOPPING = Reply(ok=False, text="The station is stopping: start it again.")

log = logging.getLogger(__name__)


class CommandQueue:
    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat
        self._queue: queue.SimpleQueue[tuple[Command, Future[Reply]] | None] = queue.SimpleQueue()
        self._gate = threading.Lock()  # no command is queued after the last has been answered
        self._stopping = False

    def submit(self, command: Command) -> Future[Reply]:
        """From any thread, without waiting. Every command gets a reply."""
        outcome: Future[Reply] = Future()
        with self._gate:
            if self._stopping:
                outcome.set_result(_STOPPING)
            elif self._queue.qsize() >= MAX_WAITING:
                outcome.set_result(_BUSY)
            else:
                self._queue.put((command, outcome))
        return outcome

    def wake(self) -> None:
        """From any thread: have `attend` called soon."""
        if self._queue.empty():
            self._queue.put(None)

    @contextmanager
    def running(self, handle: Callable[[Command], Reply], attend: Callable[[], float]) -> Iterator[None]:
        """`attend` runs after every command and wake-up, and returns how many seconds it can be left."""
        thread = threading.Thread(target=self._work, args=(handle, attend), name="commands")
        thread.start()
        try:
            yield
        finally:
            with self._gate:
                self._stopping = True
                self._queue.put(None)
            thread.join()

    def _work(self, handle: Callable[[Command], Reply], attend: Callable[[], float]) -> None:
        while True:
            with self._gate:
                if self._stopping and self._queue.empty():
                    return
            try:
                pause = attend()
            except Exception:  # this thread must outlive a journal that cannot be read just now
                log.exception("The station could not bring its status up to date.")
                pause = _RETRY_S
            pause = min(pause, self._heartbeat(0))
            try:
                request = self._queue.get(timeout=pause if math.isfinite(pause) else None)
            except queue.Empty:
                continue
            if request:
                command, outcome = request
                outcome.set_result(_STOPPING if self._stopping else answer(handle, command))


def answer(handler: Callable[[Any], Reply], command: Command) -> Reply:
    """The handler's reply, or its failure as one."""
    try:
        return handler(command)
    except JournalError as error:
        log.error(error)
        return Reply(ok=False, text=since("Nothing was saved", str(error)))
    except (UserError, DriverError, ModelError) as error:
        return Reply(ok=False, text=str(error))
    except Exception as error:  # a bug in one command must not end the field day
        log.exception("The command %s failed.", command.command)
        return Reply(ok=False, text=f"The command failed ({error!r}): report this, with the station's log.")
