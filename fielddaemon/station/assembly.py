"""Builds a station from its settings. The only module that knows every part.

A part that is not configured is not imported, since a Pi pays for each import in memory.
"""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from fielddaemon.errors import UserError
from fielddaemon.station.clock import WallClock
from fielddaemon.station.commands import AddMeterReading, Command, GetStatus, Measure, SetTime, Step, Undo
from fielddaemon.station.core import Core, answer
from fielddaemon.station.journal.disk import disk_state
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import BrokerStatus, LinkStatus, Reply, Status
from fielddaemon.station.meter.agreement import Comparison
from fielddaemon.station.meter.readings import Readings
from fielddaemon.station.models.factors import Factors
from fielddaemon.station.models.predictor import Predictor
from fielddaemon.station.models.shelf import Shelf
from fielddaemon.station.news import News
from fielddaemon.station.once import once
from fielddaemon.station.procedure.machine import Procedure
from fielddaemon.station.procedure.states import State
from fielddaemon.station.procedure.subjects import RULES
from fielddaemon.station.samples.corrections import Corrections
from fielddaemon.station.samples.events import Events
from fielddaemon.station.samples.listing import Listing
from fielddaemon.station.samples.place import Order
from fielddaemon.station.samples.recorder import Recorder
from fielddaemon.station.settings import StationSettings
from fielddaemon.station.sources.timer import every
from fielddaemon.station.spectrometer.actions import SpectrometerActions
from fielddaemon.station.spectrometer.worker import Spectrometer
from fielddaemon.station.status import describe, gather

if TYPE_CHECKING:
    from fielddaemon.station.mqtt.publisher import Publisher


class Station:
    """What a source of commands sees. Its public methods may be called from any thread."""

    def __init__(self, settings: StationSettings, journal: Journal, clock: Callable[[], float]) -> None:
        self.settings = settings
        self.journal = journal
        self.news = News()
        self.shelf = Shelf(settings.models, journal)
        self.before: Callable[[Command], None] = lambda _: None  # lets the demo set its scene
        self._clock = clock
        self._core = Core()
        self._wall = WallClock(clock, settings.trust_clock)
        self._events = Events(settings.station, journal, self._wall)
        self._order = Order(settings.station, journal, settings.measuring.positions)
        self._predictor = Predictor(lambda: self.shelf.models, has_panel=bool(settings.measuring.panel_file))
        self._comparison = Comparison(settings.meter, journal, self.shelf)
        self.factors = Factors(settings.factors or {}, self.shelf, self._events, clock)
        self._handlers: dict[str, Callable[[Any], Reply]] = {}
        self._sources: list[Callable[[], AbstractContextManager[object]]] = []
        self._links: dict[str, Callable[[], LinkStatus]] = {}
        self._whereabouts: Callable[[], dict[str, float]] = dict
        self._procedure: Procedure | None = None
        self._spectrometer: Spectrometer | None = None
        self._publisher: Publisher | None = None

        self._add_serial_ports()
        recorder = Recorder(settings.measuring, self._events, self._order, self._predictor, self._whereabouts)
        self._add_bookkeeping()
        self._add_spectrometer(recorder)
        self._add_folder(recorder)
        self._add_mqtt()
        self._add_page()

    def status(self) -> Status:
        results, now = self.journal.last_seq("result"), self._wall.now()
        unsent = {topic: self.journal.last_seq(topic) - self.journal.delivered(topic) for topic in ("result", "event")}
        no_broker = BrokerStatus(configured=False, connected=False, unsent=unsent, refused={})
        disk = disk_state(self.settings.state_dir)
        return gather(
            self.settings.station,
            self._procedure,
            self._publisher.status() if self._publisher else no_broker,
            [*filter(None, [disk.problem]), *self._comparison.warnings()],
            disk_free_mb=disk.free_bytes // 10**6,
            next=self._order.status(),
            operator=self._order.place.operator,
            time_trusted=now.time_trusted,
            time_source=now.time_source,
            results=results,
            models=self._predictor.status(),
            agreement=self._comparison.status(),
            **{name: link() for name, link in self._links.items()},
        )

    def submit(self, command: Command) -> Future[Reply]:
        """The status skips the queue, so it answers during a long scan."""
        if not isinstance(command, GetStatus):
            return self._core.submit(command)
        outcome: Future[Reply] = Future()
        outcome.set_result(answer(lambda _: Reply.of(status := self.status(), describe(status)), command))
        return outcome

    def execute(self, command: Command) -> Reply:
        return self.submit(command).result()

    @contextmanager
    def running(self) -> Iterator[None]:
        # They stop in reverse: a scan is aborted, its command answered, and then the last result published.
        with ExitStack() as parts:
            if self._publisher:
                parts.enter_context(self._publisher.running())
            parts.enter_context(self._core.running(self._handle, self._attend))
            for source in self._sources:
                parts.enter_context(source())
            yield

    def _add_bookkeeping(self) -> None:
        order, corrections = self._order, Corrections(self._events, self._order)
        readings = Readings(self.settings.meter, self._events, order, self._comparison.warnings)
        listing = Listing(self.journal, order)
        listing.follow(self.settings.measuring)

        def undo(command: Undo) -> Reply:
            return readings.undo(command) if command.meter else corrections.undo(command)

        def set_time(command: SetTime) -> Reply:
            self._wall.tell("phone", command.unix_time)
            return Reply(ok=True, text=f"The station's time is now from the {self._wall.now().time_source}.")

        self._handlers |= {
            "undo": undo,
            "relabel": corrections.relabel,
            "note": corrections.note,
            "meter": readings.add,
            "skip": order.move,
            "back": order.move,
            "next": order.set_next,
            "operator": order.set_operator,
            "list": listing.load,
            "load": self.shelf.load,
            "unload": self.shelf.unload,
            "estimate": self.factors.estimate,
            "time": set_time,
        }

    def _add_spectrometer(self, recorder: Recorder) -> None:
        if not (settings := self.settings.spectrometer):
            return
        measuring = self.settings.measuring
        lasts = settings.reference_minutes or RULES[measuring.subject].reference_minutes
        procedure = self._procedure = Procedure(settings.warmup_minutes, lasts, self._clock)
        spectrometer = self._spectrometer = Spectrometer(settings)
        actions = SpectrometerActions(settings, measuring.subject, spectrometer, procedure, self._events, recorder)
        self._handlers |= {name: getattr(actions, name) for name in ("reference", "check", "measure", "retake", "step")}
        self._links["spectrometer"] = lambda: spectrometer.status
        self._sources.append(partial(spectrometer.running, self._core.wake, pressed=partial(self.submit, Step())))
        if measuring.every_seconds:
            self._sources.append(partial(every, measuring.every_seconds, partial(self.execute, Measure())))

    def _add_serial_ports(self) -> None:
        if not (self.settings.meter.port or self.settings.gps):
            return
        from fielddaemon.station.sources.serial_ports import Gps, SerialMeter

        if self.settings.meter.port:
            meter = SerialMeter(self.settings.meter, self.submit, self.news.announce, self._core.wake)
            self._links["meter"] = meter.status
            self._sources.append(meter.running)
        if self.settings.gps:
            gps = Gps(self.settings.gps, self._wall, self._clock, self._core.wake)
            self._links["gps"], self._whereabouts = gps.status, gps.whereabouts
            self._sources.append(gps.running)

    def _add_folder(self, recorder: Recorder) -> None:
        if settings := self.settings.folder:
            from fielddaemon.station.sources.files import Files
            from fielddaemon.station.sources.folder import Watcher

            watcher = Watcher(settings, self.journal, self.execute, self._core.wake)
            self._handlers["file"] = Files(settings, self.journal, recorder).take
            add_reading = self._handlers["meter"]

            def add_unless_a_file_is_arriving(command: AddMeterReading) -> Reply:
                if not command.result_id and watcher.arriving():
                    raise UserError("A new file is still being read: wait for its result, and give the reading again.")
                return add_reading(command)

            self._handlers["meter"] = add_unless_a_file_is_arriving
            self._links["folder"] = watcher.status
            self._sources.append(watcher.running)

    def _add_mqtt(self) -> None:
        if settings := self.settings.mqtt:
            from fielddaemon.station.mqtt.feeds import feeds
            from fielddaemon.station.mqtt.inbox import Inbox
            from fielddaemon.station.mqtt.publisher import Publisher

            name, journal = self.settings.station, self.journal
            inbox = Inbox(name, settings.commands, self.factors, self.submit)
            topics = feeds(journal, settings.spectra)
            self._publisher = Publisher(name, settings, journal, topics, self.status, inbox, self.news.changed)

    def _add_page(self) -> None:
        if settings := self.settings.web:
            from fielddaemon.station.web.server import serving

            self._sources.append(partial(serving, settings, self))

    def _handle(self, command: Command) -> Reply:
        self.news.busy_with = command.command
        self.news.changed()
        self.before(command)
        handler = self._handlers.get(command.command, _needs_a_fieldspec)
        reply = answer(lambda _: once(self.journal, command, partial(answer, handler, command)), command)
        if self._publisher:
            self._publisher.offer_result()
        if command.command in ("measure", "retake", "step", "file"):
            if not reply.ok and not reply.message:
                self._order.let_go()
            elif reply.ok and (warning := disk_state(self.settings.state_dir).problem):
                reply = reply.model_copy(update={"text": f"{reply.text}\n{warning}"})
        self.news.busy_with = None
        if reply.text and not reply.repeat:
            self.news.announce(reply)
        return reply

    def _attend(self) -> float:
        """Catch up with the instrument and the clock, and say how long they can be left."""
        pause, instrument = math.inf, None
        if self._procedure and self._spectrometer:
            self._procedure.link_is(self._spectrometer.session)
            instrument = self._spectrometer.instrument
            state, pause = self._procedure.phase
            if state is State.READY and pause > self._procedure.warning_s:
                pause -= self._procedure.warning_s
        self._predictor.foresee(instrument.wavelengths if instrument else None)
        if self._publisher:
            self._publisher.wake()
        self.news.changed()
        return pause


def _needs_a_fieldspec(command: Command) -> Reply:
    raise UserError(f"{command.command} needs a FieldSpec: add a [spectrometer] section to station.toml.")


@contextmanager
def open_station(settings: StationSettings, clock: Callable[[], float] = time.monotonic) -> Iterator[Station]:
    """A running station. The caller sees to it that state_dir exists and that no other station uses it."""
    with closing(Journal(settings.state_dir)) as journal:
        station = Station(settings, journal, clock)
        with station.running():
            yield station
