"""Builds a station from its settings. The only module that knows every part."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from fielddaemon.station.commands import Command, GetStatus, Measure, TakeReference
from fielddaemon.station.core import Core
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply, Status
from fielddaemon.station.mqtt.feeds import feeds
from fielddaemon.station.mqtt.publisher import Publisher
from fielddaemon.station.predictor import Predictor
from fielddaemon.station.procedure.machine import Procedure
from fielddaemon.station.recorder import Recorder
from fielddaemon.station.settings import StationSettings
from fielddaemon.station.spectrometer.actions import SpectrometerActions
from fielddaemon.station.spectrometer.worker import Spectrometer
from fielddaemon.station.status import describe, gather


class Station:
    """What a source of commands sees. `status` and `execute` may be called from any thread."""

    def __init__(
        self, settings: StationSettings, predictor: Predictor, journal: Journal, clock: Callable[[], float]
    ) -> None:
        self._settings = settings
        self._predictor = predictor
        self._journal = journal
        self._core = Core()
        self._procedure = Procedure(settings.spectrometer, clock)
        self._spectrometer = Spectrometer(settings.spectrometer)
        self._publisher = Publisher(settings.station, settings.mqtt, journal, feeds(journal), self.status)

    def status(self) -> Status:
        return gather(
            self._settings.station,
            self._procedure.phase,
            self._journal.last_seq("result"),
            self._spectrometer.status,
            self._publisher.status(),
            self._predictor.status(),
        )

    def execute(self, command: Command) -> Reply:
        """Wait for a command's outcome. The status skips the queue, so it answers during a long scan."""
        if isinstance(command, GetStatus):
            status = self.status()
            return Reply(ok=True, text=describe(status), message=status.to_dict())
        return self._core.submit(command).result()

    @contextmanager
    def running(self) -> Iterator[None]:
        recorder = Recorder(self._settings.station, self._journal, self._predictor, self._publisher.wake)
        actions = SpectrometerActions(
            self._settings.spectrometer, self._spectrometer, self._procedure, self._journal, recorder
        )
        # They stop in reverse: a scan is aborted, its command answered, and then the last result published.
        with (
            self._publisher.running(),
            self._core.running({TakeReference: actions.reference, Measure: actions.measure}, self._attend),
            self._spectrometer.running(changed=self._core.wake),
        ):
            yield

    def _attend(self) -> float:
        """Catch up with the instrument and the clock."""
        self._procedure.link_is(self._spectrometer.session)
        if instrument := self._spectrometer.instrument:
            self._predictor.check_covers(instrument.wavelengths)
        self._publisher.wake()
        return self._procedure.phase.left_s


@contextmanager
def open_station(settings: StationSettings, clock: Callable[[], float] = time.monotonic) -> Iterator[Station]:
    """A running station. The caller sees to it that state_dir exists and that no other station uses it."""
    predictor = Predictor(settings.models)
    with closing(Journal(settings.state_dir)) as journal:
        station = Station(settings, predictor, journal, clock)
        with station.running():
            yield station
