"""Rows straight from the pages of an SQLite file and its WAL, for when SQLite cannot reach them.

It reads no header, index or interior page, so damage to those costs nothing. Whatever it gives may be wrong, and
must be checked. The layout is that of https://www.sqlite.org/fileformat.html.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from fielddaemon.station.journal import schema
from fielddaemon.station.journal.disk import blocks
from fielddaemon.station.journal.schema import PAGE_BYTES

OVERFLOW_BYTES = PAGE_BYTES - 4  # of a long row on each further page, after the number of the next
_MOST_LOCAL, _LEAST_LOCAL = PAGE_BYTES - 35, (PAGE_BYTES - 12) * 32 // 255 - 23
_TABLE_LEAF = 13
_LONGEST_ROW = 2**24
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_WAL_HEADER_BYTES, _FRAME_HEADER = 32, struct.Struct(">II8s8x")


class RawDatabase:
    def __init__(self, path: Path) -> None:
        """The WAL is read now. What a running station moves out of it later is then in the main file."""
        self._path = path
        wal = b"".join(blocks(Path(f"{path}{schema.WAL}")))
        # The WAL starts again after each checkpoint, with a new salt, and frames of earlier rounds stay behind.
        self._rounds: dict[bytes, list[tuple[int, bool, bytes]]] = defaultdict(list)
        step = _FRAME_HEADER.size + PAGE_BYTES
        for at in range(_WAL_HEADER_BYTES, len(wal) - step + 1, step):
            number, commits, salt = _FRAME_HEADER.unpack_from(wal, at)
            self._rounds[salt].append((number, bool(commits), wal[at + _FRAME_HEADER.size : at + step]))

    def rows_of_main_file(self) -> Iterator[list[Any]]:
        """Of every table. Each begins with its rowid, in place of its first column."""
        for page in blocks(self._path):
            yield from _rows(page, partial(self._page, {}))

    def rows_of_wal(self) -> Iterator[list[Any]]:
        """Each may come several times. Frames that no commit follows are left out."""
        for frames in self._rounds.values():
            committed = frames[: max((n for n, (_, commits, _) in enumerate(frames, 1) if commits), default=0)]
            newest = {number: page for number, _, page in committed}
            for _, _, page in committed:
                yield from _rows(page, partial(self._page, newest))

    def overflow_contents(self) -> Iterator[bytes]:
        """Of every page, as if it continued a long row."""
        yield from (page[4:] for page in blocks(self._path))
        yield from (page[4:] for frames in self._rounds.values() for _, _, page in frames)

    def _page(self, in_wal: dict[int, bytes], number: int) -> bytes:
        return in_wal.get(number) or b"".join(blocks(self._path, (number - 1) * PAGE_BYTES, number * PAGE_BYTES))


def _rows(page: bytes, read_page: Callable[[int], bytes]) -> Iterator[list[Any]]:
    if page[0] == _TABLE_LEAF:
        for cell in range(min(int.from_bytes(page[3:5]), PAGE_BYTES // 6)):
            with suppress(IndexError, ValueError):
                size, at = _varint(page, int.from_bytes(page[8 + 2 * cell : 10 + 2 * cell]))
                rowid, at = _varint(page, at)
                yield [rowid, *_columns(_payload(page, at, size, read_page))[1:]]


def _payload(page: bytes, at: int, size: int, read_page: Callable[[int], bytes]) -> bytes:
    """As much as can be reached."""
    if size <= _MOST_LOCAL:
        return page[at : at + size]
    local = _LEAST_LOCAL + (size - _LEAST_LOCAL) % OVERFLOW_BYTES
    end = at + (local if local <= _MOST_LOCAL else _LEAST_LOCAL)
    payload, following = bytearray(page[at:end]), int.from_bytes(page[end : end + 4])
    while following and len(payload) < size < _LONGEST_ROW and len(page := read_page(following)) > 4:
        payload += page[4:]
        following = int.from_bytes(page[:4])
    return bytes(payload[:size])


def _columns(record: bytes) -> list[Any]:
    """A blob that is cut short is None. The journal has no column of floats."""
    start, at = _varint(record, 0)
    header_end, values = start, list[Any]()
    while at < header_end:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _INTEGER_BYTES.get(kind, 0)
        raw, start = record[start : start + size], start + size
        if kind >= 12:
            values.append(raw.decode() if kind % 2 else raw if len(raw) == size else None)
        else:
            values.append(int.from_bytes(raw, signed=True) if size else {8: 0, 9: 1}.get(kind))
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Its value, and the place after it. No number in a journal needs the ninth byte."""
    value = 0
    for place in range(at, at + 8):
        value = value << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return value, place + 1
    raise ValueError("not a varint")
