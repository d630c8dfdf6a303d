"""What the station tells systemd, by its notification protocol. Without systemd, nothing happens."""

import math
import os
import socket
from collections.abc import Callable
from contextlib import suppress

_LOOK_AGAIN_S = 1


def notify(*facts: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.settimeout(1)
            link.sendto("\n".join(facts).encode(), f"\0{address[1:]}" if address[0] == "@" else address)


def feed(extra_s: float = 0) -> float:
    """Put off the restart by the unit's WatchdogSec, plus `extra_s`. Returns how soon to feed it again.

    Only the thread that carries out commands calls this, so a station in which that one hangs is restarted.
    """
    period_us, own_pid = int(os.environ.get("WATCHDOG_USEC", 0)), str(os.getpid())
    if not period_us or os.environ.get("WATCHDOG_PID", own_pid) != own_pid:
        return math.inf
    notify(f"WATCHDOG_USEC={period_us + round(extra_s * 1e6)}", "WATCHDOG=1")
    return period_us / 1e6 / 3


class Watchdog:
    """Feeds systemd's only while no other thread that it watches is hung."""

    def __init__(self) -> None:
        self.watched: list[Callable[[], bool]] = []  # each says whether its thread is hung

    def feed(self, extra_s: float = 0) -> float:
        return _LOOK_AGAIN_S if any(is_hung() for is_hung in self.watched) else feed(extra_s)
