"""The time of day, and whether to believe it: a Pi has no clock battery. Nothing's order or age depends on it."""

import ctypes
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fielddaemon.errors import UserError
from fielddaemon.station.journal.entry import as_utc

# Earlier is a clock that was never set, or a GPS receiver whose count of weeks has rolled over.
PLAUSIBLE = datetime(2026, 1, 1, tzinfo=UTC).timestamp(), datetime(2126, 1, 1, tzinfo=UTC).timestamp()
_TIME_ERROR = 5
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


class Stamp(NamedTuple):
    time: str
    time_trusted: bool
    time_source: str


def system_is_synchronised() -> bool:
    """Ask the kernel, which any time daemon keeps informed. With all fields zero, adjtimex changes nothing."""
    return _LIBC is None or 0 <= _LIBC.adjtimex(ctypes.create_string_buffer(512)) < _TIME_ERROR


class WallClock:
    """It never sets the system's clock: a time that it is told runs on with the monotonic one."""

    def __init__(self, monotonic: Callable[[], float], trust_system: bool = False) -> None:
        self._monotonic = monotonic
        self._trust_system = trust_system
        self._offsets: dict[str, float] = {}

    def tell(self, source: Literal["gps", "phone"], unix_time: float) -> None:
        if not PLAUSIBLE[0] < unix_time < PLAUSIBLE[1]:
            raise UserError("That time cannot be right: set the date on the device that sent it.")
        self._offsets[source] = unix_time - self._monotonic()

    def now(self) -> Stamp:
        moment, source = time.time(), "none"
        if "gps" in self._offsets:
            source = "gps"
        elif moment > PLAUSIBLE[0] and (self._trust_system or system_is_synchronised()):
            source = "system"
        elif "phone" in self._offsets:
            source = "phone"
        if source in self._offsets:
            moment = self._offsets[source] + self._monotonic()
        return Stamp(as_utc(datetime.fromtimestamp(moment, UTC)), source != "none", source)
