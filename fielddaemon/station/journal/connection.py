"""Opening a journal's file with SQLite, and telling damage from other failures."""

import sqlite3
from pathlib import Path

from fielddaemon.station.journal import schema

# Damaged text raises a ValueError, and a damaged length a MemoryError.
READ_ERRORS = (sqlite3.Error, ValueError, MemoryError)
_DAMAGE = {
    sqlite3.SQLITE_ERROR,  # the journal's own statements fail only on a schema that is not what was written
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_CORRUPT_INDEX,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_TOOBIG,
    sqlite3.SQLITE_IOERR_READ,
    sqlite3.SQLITE_IOERR_SHORT_READ,
    sqlite3.SQLITE_IOERR_CORRUPTFS,
}


def is_damage(error: BaseException) -> bool:
    if (code := getattr(error, "sqlite_errorcode", None)) is not None:
        return code in _DAMAGE
    return not isinstance(error, sqlite3.ProgrammingError | UnicodeEncodeError | OSError)


def is_stopped(path: Path) -> bool:
    return not Path(f"{path}{schema.WAL}").exists()


def connect(path: Path, mode: str) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    return sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)


def connect_to_read(path: Path) -> sqlite3.Connection:
    """SQLite would make a stopped journal's side files just to read it, unless it is told that nothing changes.

    That fails on a full or read-only disk, and as another user it leaves files that the station cannot write.
    """
    return connect(path, f"ro&immutable={int(is_stopped(path))}")
