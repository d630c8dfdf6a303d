"""Copies of a journal. Each is one file, and a journal in its own right."""

import sqlite3
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.files import replacing
from fielddaemon.station.journal import schema
from fielddaemon.station.journal.checking import open_checked
from fielddaemon.station.journal.connection import connect
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.rows import create_tables


def back_up(journal: JournalReader, destination: Path) -> Path:
    """Of a checked journal, to a file or into a folder. It replaces only a copy that holds nothing more."""
    if destination.is_dir() or not (destination.suffix or destination.exists()):
        destination.mkdir(exist_ok=True)
        destination /= schema.FILE_NAME
    if _is_in_use(destination) or (destination.exists() and destination.samefile(journal.path)):
        raise UserError(f"{destination} is a station's own journal: choose another folder.")
    if destination.exists() and not _is_earlier_copy(destination, journal, with_nothing_more=True):
        raise UserError(f"{destination} holds something that this journal does not: choose another name.")
    with replacing(destination, schema.FILE_MODE) as draft:
        try:
            with closing(connect(draft, "rw")) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                journal.copy_to(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # so that reading it leaves no files beside it
        except sqlite3.Error as error:
            raise UserError(f"Cannot write {destination} ({error}): check that its disk has room.") from error
        with closing(open_checked(draft.parent, draft.name)) as written:
            if written.damage or written.tally() != journal.tally():
                raise UserError(f"{destination} did not read back as it was written: use another disk.")
    return destination


def prepare_mirror(journal: JournalReader, path: Path) -> None:
    """Make `path` a sound, earlier copy. Anything else that is there is kept under another name."""
    if _is_in_use(path):
        raise UserError(f"{path} is a station's own journal")
    if path.exists():
        with suppress(sqlite3.Error), closing(connect(path, "rw")) as copy:
            copy.execute("PRAGMA schema_version")  # rolls back what was cut short when the stick was pulled
        if _is_earlier_copy(path, journal):
            return
        path.rename(next(each for n in count(1) if not (each := path.with_stem(f"{path.stem}-{n}")).exists()))
    Path(f"{path}-journal").unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    with replacing(path, schema.FILE_MODE) as draft, closing(connect(draft, "rw")) as copy:
        create_tables(copy)


def update_mirror(journal: JournalReader, path: Path) -> None:
    """Add what is new in a frozen journal, all or nothing."""
    with closing(connect(path, "rw")) as copy:
        copy.execute("BEGIN IMMEDIATE")
        number, last_id = copy.execute("SELECT max(number), id FROM entry").fetchone()
        if number and not _holds(journal, number, last_id):
            raise UserError(f"{path} belongs to another journal")
        for change in journal.changes_after(number or 0):
            change.write(copy)
        journal.tally().change().write(copy)
        copy.execute("COMMIT")


def _is_in_use(path: Path) -> bool:
    return any(Path(f"{path}{suffix}").exists() for suffix in (schema.WAL, schema.SPARE))


def _holds(journal: JournalReader, number: int, entry_id: str) -> bool:
    return bool(journal.heads("number = ? AND id = ?", [number, entry_id]))


def _is_earlier_copy(path: Path, journal: JournalReader, with_nothing_more: bool = False) -> bool:
    try:
        copy = open_checked(path.parent, path.name)
    except JournalError:
        return False
    with closing(copy):
        last = copy.heads("number = ?", [copy.tally().entries])
        lost_since = (copy.heads("number = ? AND data_checksum IS NOT NULL", [each.number]) for each in journal.lost())
        if copy.damage or (with_nothing_more and any(lost_since)):
            return False
        return all(_holds(journal, head.number, head.id) for head, _ in last)
