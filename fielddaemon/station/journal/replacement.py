"""Putting a new journal in the place of none, an old one or a damaged one, safely against a kill or a full disk.

The new one is written whole under another name. Renaming it to its successor's name is the point of no return: from
then on readers prefer it, and each start completes the exchange.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path

from fielddaemon.files import replacing, sync_folder
from fielddaemon.station.journal import schema
from fielddaemon.station.journal.connection import connect
from fielddaemon.station.journal.rows import create_tables

Filler = Callable[[sqlite3.Connection], None]
KEPT_FOLDERS = "damaged-"
_SIDE_FILES = (schema.WAL, schema.SHARED_MEMORY, schema.SPARE)


def successor_of(path: Path) -> Path:
    return Path(f"{path}{schema.SUCCESSOR}")


def fill(db: sqlite3.Connection, filler: Filler) -> None:
    """Without a rollback journal or syncs, since a file that is not finished is thrown away."""
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
    create_tables(db)
    filler(db)
    db.execute("COMMIT")


def write_successor(path: Path, filler: Filler, keep_old: bool = False) -> None:
    with replacing(successor_of(path), schema.FILE_MODE) as draft:
        with closing(connect(draft, "rw")) as db:
            fill(db, filler)
            db.execute("PRAGMA journal_mode = WAL")
        if keep_old:
            _keep(path)


def install_successor(path: Path) -> None:
    if successor_of(path).exists():
        for suffix in _SIDE_FILES:
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        sync_folder(path.parent)
        successor_of(path).replace(path)
        sync_folder(path.parent)


def kept_folders(state_dir: Path) -> list[Path]:
    return sorted(state_dir.glob(f"{KEPT_FOLDERS}*"))


def _keep(path: Path) -> None:
    """By links, which take no room, and keep the bad sectors from being used again."""
    folder = next(each for n in count(1) if not (each := path.with_name(f"{KEPT_FOLDERS}{n}")).exists())
    folder.mkdir()
    for old in (Path(f"{path}{suffix}") for suffix in ("", schema.WAL, schema.SPARE)):
        if old.exists():
            os.link(old, folder / old.name)
    sync_folder(folder)
