"""`fielddaemon run`: the station as a Unix process."""

import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fielddaemon.station.assembly import open_station
from fielddaemon.station.control.address import require_unix
from fielddaemon.station.control.server import ControlServer
from fielddaemon.station.lock import claim
from fielddaemon.station.settings import load_settings

log = logging.getLogger(__name__)


def run(config: Path) -> None:
    """Returns after SIGINT or SIGTERM."""
    require_unix()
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
        wait_for_stop()
    log.info("Station %s has stopped.", settings.station)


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
