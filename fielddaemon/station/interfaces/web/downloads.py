"""Files for the phone. A new download is a line in `offered`, and a route that sends it."""

import codecs
import logging
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypedDict

from fielddaemon.errors import UserError
from fielddaemon.station.commands.subprocess_jobs.run import DONE_DESPITE_DAMAGE, PROGRAM

TABLES = {"/day.csv": "day", "/estimates.csv": "estimates"}  # the job behind each route
REPORT, BACKUP = "/report.html", "/backup.sqlite"
LONGEST_EXPORT_S = 600

log = logging.getLogger(__name__)


class Download(TypedDict):
    """The page puts the phone's last midnight for {midnight}, and the station's name and the date before `ending`."""

    label: str
    path: str
    ending: str


def offered(leaves: bool, estimates: bool) -> list[Download]:
    """Estimates have a table of their own, since rows without spectra would spoil the leaves' for training."""
    tables = [("day.csv", "")] if leaves else []
    tables += [("estimates.csv", " estimates")] if estimates else []
    offers = [
        Download(label=f"Download {days}" + (f":{what}" if number else ""), path=path + query, ending=f"{what}{end}")
        for number, (path, what) in enumerate(tables)
        for days, query, end in [("the day", "?midnight={midnight}", ".csv"), ("all days", "", " all days.csv")]
    ]
    if leaves:
        offers.insert(0, Download(label="Report of the day", path=REPORT[1:] + "?midnight={midnight}", ending=".html"))
    return [*offers, Download(label="Download a backup", path=BACKUP[1:], ending=" journal.sqlite")]


class Exporter:
    def __init__(self, state_dir: Path, found_damage: Callable[[str], object]) -> None:
        self._found_damage = found_damage
        self._state_dir = state_dir
        self._busy = threading.Lock()  # each export is a process

    @contextmanager
    def table(self, route: str, midnight: str) -> Iterator[IO[bytes]]:
        """Whole before it is sent, with its length, so that a download that is cut short cannot pass for a day."""
        with tempfile.TemporaryFile() as table:
            table.write(codecs.BOM_UTF8)  # without it, Excel reads the text in the computer's own code page
            table.flush()
            self._export([*PROGRAM, TABLES[route], str(self._state_dir), _checked(midnight)], table)
            yield table

    @contextmanager
    def report(self, midnight: str) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as report:
            self._export([*PROGRAM, "report", str(self._state_dir), _checked(midnight)], report)
            yield report

    @contextmanager
    def backup(self) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryDirectory() as folder:
            self._export([*PROGRAM, "backup", str(self._state_dir), str(path := Path(folder, "copy.sqlite"))], None)
            with path.open("rb") as copy:
                yield copy

    def _export(self, job: list[str], table: IO[bytes] | None) -> None:
        # Waiting in line would use up the few connections that a browser allows itself, and so hang the page.
        if not self._busy.acquire(blocking=False):
            raise UserError("Another download is being prepared: try again when it is done.")
        try:
            subprocess.run(job, stdout=table, stderr=subprocess.PIPE, timeout=LONGEST_EXPORT_S, check=True)
        except subprocess.SubprocessError as error:
            if getattr(error, "returncode", None) == DONE_DESPITE_DAMAGE:
                self._found_damage("a download has shown it")  # the repair's notice then names what is missing
                return
            log.error("%s %s", error, (getattr(error, "stderr", None) or b"").decode(errors="replace"))
            raise UserError("The file could not be made: see the station's log.") from error
        finally:
            self._busy.release()


def _checked(midnight: str) -> str:
    if not midnight.isprintable():
        raise UserError("Give midnight as a time in UTC.")
    return midnight
