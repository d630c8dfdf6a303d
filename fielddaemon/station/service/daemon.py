"""`fielddaemon run`: the station as a Unix process."""

import ctypes
import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fielddaemon.station.interfaces.control.address import require_unix
from fielddaemon.station.interfaces.control.server import ControlServer
from fielddaemon.station.service import watchdog
from fielddaemon.station.service.lock import claim
from fielddaemon.station.service.wiring import open_station
from fielddaemon.station.settings.station import load_settings

_M_ARENA_MAX = -8

log = logging.getLogger(__name__)


def run(config: Path) -> None:
    """Returns after SIGINT or SIGTERM."""
    require_unix()
    _share_one_heap()
    settings = load_settings(config)
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    with (
        _stop_signal() as wait_for_stop,
        claim(settings.state_dir),
        ControlServer(settings.state_dir) as control,
        open_station(settings) as station,
    ):
        control.serve(station.execute)
        log.info("Station %s is running, with its journal in %s.", settings.station, settings.state_dir)
        watchdog.notify("READY=1")
        wait_for_stop()
        watchdog.notify("STOPPING=1")
    log.info("Station %s has stopped.", settings.station)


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
