"""The journal's disk: whether it has room, and reading it when some of it has failed."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fielddaemon.station.journal.schema import PAGE_BYTES

BYTES_PER_MEASUREMENT = 12_000  # about 11,000 with the spare, and room for a sample's columns
LOW_BYTES = 200_000_000  # weeks of measuring, and room for whatever else writes to the card
_FULL_BYTES = 100_000


class Disk(NamedTuple):
    free_bytes: int
    usable: bool  # a measurement can be saved
    problem: str | None  # a sentence with the remedy; while `usable`, it is a warning

    @property
    def measurements_left(self) -> int:
        return self.free_bytes // BYTES_PER_MEASUREMENT


def disk_state(state_dir: Path) -> Disk:
    """It writes nothing. A folder that is yet to be made is judged by the nearest one above it."""
    try:
        folder = next(each for each in (state_dir.absolute(), *state_dir.absolute().parents) if each.exists())
        free = shutil.disk_usage(folder).free
        read_only = hasattr(os, "statvfs") and os.statvfs(folder).f_flag & os.ST_RDONLY
    except OSError as error:
        return Disk(0, False, f"The disk of {state_dir} cannot be read ({error.strerror}): check it, and its owner.")
    if read_only:
        return Disk(free, False, "The disk is read-only, so nothing can be saved: restart, or replace the card.")
    if free < _FULL_BYTES:
        return Disk(free, False, "The disk is full, so measurements will be refused: delete other files from it.")
    if free < LOW_BYTES:
        return Disk(free, True, f"The disk has under {LOW_BYTES // 10**6} MB left: make room before it is full.")
    return Disk(free, True, None)


def blocks(path: Path, start: int = 0, end: int | None = None) -> Iterator[bytes]:
    """A file's bytes, a page at a time. A page that the disk cannot read is zeros, and a missing file is empty."""
    with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        end = size if end is None else min(end, size)
        for at in range(start, end, PAGE_BYTES):
            wanted = min(PAGE_BYTES, end - at)
            try:
                file.seek(at)
                yield file.read(wanted).ljust(wanted, b"\0")
            except OSError as error:
                if error.errno not in (errno.EIO, errno.EBADMSG):
                    raise
                yield bytes(wanted)
