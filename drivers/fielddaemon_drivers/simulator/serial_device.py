"""A meter or a GPS receiver on a pseudo-terminal. Unix only."""

import os
import tty
from pathlib import Path
from typing import Self

from fielddaemon_drivers.errors import DriverError


class SerialDevice:
    """It is reached through a link, as under /dev/serial/by-id, which is gone while it is unplugged."""

    def __init__(self, link: Path) -> None:
        self.link = link
        self._ends: tuple[int, ...] = ()

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()

    def plug(self) -> None:
        if os.path.lexists(self.link):
            raise DriverError(f"{self.link} is already there: remove it, or choose another name for the port.")
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        self.link.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self) -> None:
        if self._ends:
            self.link.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def send(self, data: bytes) -> None:
        os.write(self._ends[0], data)
