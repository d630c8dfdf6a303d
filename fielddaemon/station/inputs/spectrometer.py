"""The driver's one owner. Connecting can take it seconds, which other commands must not wait for."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from fielddaemon.station.messages import SpectrometerStatus
from fielddaemon.station.settings.sections import SpectrometerSettings
from fielddaemon_drivers.errors import Aborted
from fielddaemon_drivers.fieldspec import Event, FieldSpec, Instrument

T = TypeVar("T")

# The driver reports no event when it first fails to connect, so its state is looked at again this soon.
_LOOK_AGAIN_S = 0.5
_STOP_WAIT_S = 2.0

log = logging.getLogger(__name__)


class SpectrometerThread:
    def __init__(self, settings: SpectrometerSettings) -> None:
        self._driver = FieldSpec(settings.host, settings.port)
        self._jobs: queue.SimpleQueue[tuple[Callable[[FieldSpec], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._gate = threading.Lock()  # no job is queued after the last has been taken
        self._stopping = False
        self.session: int | None = None  # names the connection; None while there is none
        self.instrument: Instrument | None = None
        self.status = SpectrometerStatus(
            connected=False, problem=f"Connecting to the FieldSpec at {settings.host}:{settings.port}."
        )

    def call(self, job: Callable[[FieldSpec], T]) -> T:
        """Run `job` on the driver's thread, and wait. `session` is up to date when it returns or raises."""
        outcome: Future[T] = Future()
        with self._gate:
            if self._stopping:
                raise Aborted("The station is stopping: start it again.")
            self._jobs.put((job, outcome))
        self._driver.wake()
        return outcome.result()

    @contextmanager
    def running(self, changed: Callable[[], None], pressed: Callable[[], Future[Any]]) -> Iterator[None]:
        """`pressed` starts whatever the instrument's trigger does."""
        # A daemon, since connecting cannot be interrupted.
        thread = threading.Thread(target=self._work, args=(changed, pressed), name="spectrometer", daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._gate:
                self._stopping = True
            self._driver.abort()
            self._driver.wake()
            thread.join(_STOP_WAIT_S)

    def _work(self, changed: Callable[[], None], pressed: Callable[[], Future[Any]]) -> None:
        serving_a_press = False  # `wait` arms the trigger again, and a second press must not measure twice
        with self._driver as driver:
            while serving_a_press or not (self._stopping and self._jobs.empty()):
                if self._jobs.empty() and not serving_a_press:
                    event = driver.wait(None if driver.connected else _LOOK_AGAIN_S)
                    self._look(changed)
                    if serving_a_press := event is Event.TRIGGER:
                        pressed().add_done_callback(lambda _: self._jobs.put(None))
                    continue
                if (request := self._jobs.get()) is None:
                    serving_a_press = False
                    continue
                job, outcome = request
                try:
                    result = job(driver)
                except Exception as error:  # raised again in the caller's thread
                    self._look(changed)
                    outcome.set_exception(error)
                else:
                    self._look(changed)
                    outcome.set_result(result)

    def _look(self, changed: Callable[[], None]) -> None:
        instrument, problem = self._driver.instrument, self._driver.problem
        session = self._driver.session if instrument else None
        if not instrument:
            problem = problem or self.status.problem
        if (session, problem) == (self.session, self.status.problem):
            return
        serial = str(instrument.serial) if instrument and instrument.serial is not None else None
        self.session, self.instrument = session, instrument
        self.status = SpectrometerStatus(connected=bool(instrument), problem=problem, serial_number=serial)
        if not self._stopping:
            log.log(logging.WARNING if problem else logging.INFO, problem or "Connected to the FieldSpec.")
        changed()
