"""`fielddaemon run`: the station as a Unix process."""

import ctypes
import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fielddaemon.station import watchdog
from fielddaemon.station.assembly import open_station
from fielddaemon.station.commands import Command
from fielddaemon.station.control.address import require_unix
from fielddaemon.station.control.server import ControlServer
from fielddaemon.station.lock import claim
from fielddaemon.station.settings import load_settings
from fielddaemon.station.spectrometer.settings import SpectrometerSettings
from fielddaemon_drivers.fieldspec import Settings, Timeouts

_SLOWEST = Settings(7, (16, 16), (2048, 2048))  # 2.2 s a scan: a reference that needs longer is refused
_READING_S = 120  # for a file, which may be large or on a slow share
_M_ARENA_MAX = -8

log = logging.getLogger(__name__)


def run(config: Path) -> None:
    """Returns after SIGINT or SIGTERM."""
    require_unix()
    _share_one_heap()
    settings = load_settings(config)
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    def allow_time_for(command: Command) -> None:
        watchdog.feed(longest_s(command.command, settings.spectrometer))

    with (
        _stop_signal() as wait_for_stop,
        claim(settings.state_dir),
        ControlServer(settings.state_dir) as control,
        open_station(settings) as station,
    ):
        station.before = allow_time_for
        control.serve(station.execute)
        log.info("Station %s is running, with its journal in %s.", settings.station, settings.state_dir)
        watchdog.notify("READY=1")
        wait_for_stop()
        watchdog.notify("STOPPING=1")
    log.info("Station %s has stopped.", settings.station)


def longest_s(command: str, spectrometer: SpectrometerSettings | None) -> float:
    """How long a command may wait for the instrument or a file, by the driver's own time-outs, and not be hung."""
    if command in ("list", "load", "file"):
        return _READING_S
    if not spectrometer or command not in ("reference", "step", "measure", "retake", "check"):
        return 0
    limits = Timeouts()
    seconds = limits.scan(_SLOWEST, spectrometer.scans)
    if command in ("reference", "step"):
        seconds = max(seconds, limits.optimise + 2 * limits.scan(_SLOWEST, spectrometer.reference_scans))
    return limits.restore + seconds  # it may have to connect first


def _share_one_heap() -> None:
    """glibc gives each thread its own, so `ctl load` could not reuse what start-up freed, and took 10 MiB more."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@contextmanager
def _stop_signal() -> Iterator[Callable[[], object]]:
    """A wait that ends whichever thread the kernel gives the signal to, even if it came during start-up."""
    ear, bell = socket.socketpair()
    with ear, bell:
        bell.setblocking(False)
        signal.set_wakeup_fd(bell.fileno())
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: None)
        try:
            yield lambda: ear.recv(1)
        finally:
            signal.set_wakeup_fd(-1)
