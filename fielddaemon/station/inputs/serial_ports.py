"""A meter and a GPS receiver on serial ports."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import AddMeterReading, Command
from fielddaemon.station.journal.clock import WallClock
from fielddaemon.station.messages import LinkStatus, Reply
from fielddaemon.station.settings.sections import GpsSettings, MeterSettings, PortSettings
from fielddaemon_drivers.meter import compile_pattern, find_reading
from fielddaemon_drivers.serial_lines import SerialLines

FIX_LASTS_S = 5
_GARBLED = Reply(ok=False, text="The meter sent a garbled line: take the reading again, and check its cable.")

log = logging.getLogger(__name__)


class _Port:
    def __init__(self, settings: PortSettings, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._lines = SerialLines(str(settings.port), settings.baud, settings.framing, self._plugged)

    def status(self) -> LinkStatus:
        return LinkStatus(connected=self._lines.connected, problem=self._lines.problem or self._problem())

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._listen, name=type(self).__name__, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._lines.stop()
            thread.join()

    def _plugged(self) -> None:
        if self._lines.problem:
            log.warning(self._lines.problem)
        self._changed()

    def _listen(self) -> None:
        for line in self._lines:
            self._heard(line)

    def _heard(self, line: str | None) -> None:
        raise NotImplementedError

    def _problem(self) -> str | None:
        raise NotImplementedError


class SerialMeter(_Port):
    def __init__(
        self,
        settings: MeterSettings,
        submit: Callable[[Command], object],
        announce: Callable[[Reply], None],
        changed: Callable[[], None],
    ) -> None:
        super().__init__(settings, changed)
        self._pattern = compile_pattern(settings.pattern)
        self._submit = submit
        self._announce = announce
        self._ignored: str | None = None

    def _heard(self, line: str | None) -> None:
        if line is None:
            self._announce(_GARBLED)
        elif (value := find_reading(self._pattern, line)) is not None:
            self._ignored = None
            self._submit(AddMeterReading(value=value))
        else:
            self._ignored = line
            self._changed()

    def _problem(self) -> str | None:
        if self._ignored is None:
            return None
        return f"The meter's last line, {self._ignored[:60]!r}, held no reading: if it should, change the pattern."


class Gps(_Port):
    def __init__(
        self, settings: GpsSettings, wall: WallClock, clock: Callable[[], float], changed: Callable[[], None]
    ) -> None:
        from fielddaemon_drivers.gps import Receiver  # a station without one saves pynmea2's memory

        super().__init__(settings, changed)
        self._receiver = Receiver()
        self._wall = wall
        self._clock = clock
        self._fix: tuple[dict[str, float], float] = {}, -math.inf

    def position(self) -> dict[str, float]:
        """The fields of a result, or none without a fresh fix."""
        fields, at = self._fix
        return fields if self._clock() - at <= FIX_LASTS_S else {}

    def _heard(self, line: str | None) -> None:
        if line is None or (fix := self._receiver.read(line)) is None:
            return
        first = not self.position()
        if fix.unix_time:
            with suppress(UserError):  # an old receiver's date may be 19 years out while its position is right
                self._wall.tell("gps", fix.unix_time)
        fields = {"latitude": fix.latitude, "longitude": fix.longitude, "altitude_m": fix.altitude_m}
        self._fix = {name: value for name, value in fields.items() if value is not None}, self._clock()
        if first:
            self._changed()

    def _problem(self) -> str | None:
        return None if self.position() else "The GPS has no fix: give it a view of the sky, and check its baud rate."
