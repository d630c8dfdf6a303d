"""Checking a whole journal, and reading one that fails the check. Nothing here changes a file."""

import sqlite3
from functools import partial
from pathlib import Path

from fielddaemon.station.journal import schema
from fielddaemon.station.journal.connection import READ_ERRORS, is_damage
from fielddaemon.station.journal.errors import JournalDamaged, JournalError, OldFormat
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.replacement import Filler, fill
from fielddaemon.station.journal.salvage import migrate, salvage

_KEPT_IN_MEMORY_KIB = 64 * 1024


def check(journal: JournalReader) -> None:
    """Raises JournalDamaged unless every row, index and page is as it was written. The journal must be frozen."""
    if journal.run("PRAGMA integrity_check(1)") != [("ok",)]:
        raise journal.damaged("its pages do not fit together")
    count, shared = 0, []
    for count, (head, _) in enumerate(journal.walk(data=True), 1):
        shared += [count] if head.kind in schema.DUPLICATED_KINDS else []
    duplicates = [head.number for head, _ in journal.walk(data=True, table="duplicate")]
    if (count, shared) != (journal.tally().entries, duplicates):
        raise journal.damaged("entries are missing")
    for table in "memory", "listed":
        for _ in journal.table(table):
            pass
    if not journal.spare.is_sound():
        raise journal.damaged("its spare has changed")


def open_checked(folder: Path, name: str = schema.FILE_NAME) -> JournalReader:
    """The journal as it is now, wholly checked. Of a damaged one, all that can be salvaged, and `damage` says so."""
    path = folder.absolute() / name
    try:
        journal = JournalReader(folder, name)
        try:
            journal.freeze()
            check(journal)
        except BaseException:
            journal.close()
            raise
        return journal
    except JournalDamaged as error:
        how = error.how
    except OldFormat:
        try:
            return _TemporaryJournal(path, partial(migrate, path))
        except JournalDamaged as error:
            how = error.how
    journal = _TemporaryJournal(path, partial(salvage, path))
    journal.damage = how
    return journal


class _TemporaryJournal(JournalReader):
    """In memory, or once it is large in a file that SQLite deletes."""

    def __init__(self, path: Path, filler: Filler) -> None:
        self._filler = filler
        super().__init__(path.parent, path.name)

    def _open(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        try:
            self._db.execute(f"PRAGMA cache_size = -{_KEPT_IN_MEMORY_KIB}")
            fill(self._db, self._filler)
        except READ_ERRORS as error:
            self._db.close()
            if is_damage(error):
                raise self.failure(error) from error
            raise JournalError(
                f"Reading {self.path} needs a temporary copy, which failed ({error}): "
                "set TMPDIR to a folder with room for it."
            ) from error
