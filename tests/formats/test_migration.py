"""From format 1, and from a damaged file, with a kill before each step that changes the disk."""

import json
import os
import shutil
import signal
import sqlite3
import sys
import zlib
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from fielddaemon.station.journal.checking import open_checked
from fielddaemon.station.journal.store import Journal

HERE = Path(__file__).parent
OLD = HERE / "journal-1.sqlite"
COLUMNS = "number, id, kind, time, about, key, topic, seq, message, data"
STEPS = {"os.rename", "os.remove", "os.link", "os.mkdir", "sqlite3.connect", "open"}


def query(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(sql).fetchall()


def test_format_1_is_migrated_whole(tmp_path):
    new = Path(shutil.copy(OLD, tmp_path / "journal.sqlite"))
    with closing(Journal(tmp_path)) as journal:
        assert journal.delivered("result") == 2
    assert query(new, "PRAGMA user_version") == [(2,)]
    for sql in f"SELECT {COLUMNS} FROM entry", "SELECT row, sample_id, columns, done FROM listed":
        assert query(new, sql) == query(OLD, sql)
    memory = "SELECT name, value FROM memory"
    assert set(query(new, memory)) > set(query(OLD, memory))
    details = [[json.loads(each) for (each,) in query(path, "SELECT detail FROM entry")] for path in (OLD, new)]
    for then in (each for each in details[0] if "instrument" in each):
        then["instrument"] |= {"kind": "fieldspec", "wavelengths": {"first_nm": 350, "step_nm": 1, "count": 2151}}
    assert details[1] == details[0]
    assert sorted(each.name for each in tmp_path.iterdir()) == ["journal.sqlite", "journal.sqlite-spare"]
    assert not any(each.stat().st_mode & 0o007 for each in tmp_path.iterdir())


def test_the_kept_journal_of_format_1_is_the_one_that_was_released():
    assert zlib.crc32(OLD.read_bytes()) == 2280256137


def in_a_child(job):
    """Its exit status."""
    if not (child := os.fork()):
        try:
            job()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def open_until_step(folder, last):
    steps = count()
    sys.addaudithook(lambda event, _: event in STEPS and next(steps) == last and os.kill(os.getpid(), signal.SIGKILL))
    Journal(folder).close()


def add_a_note_and_die(folder):
    database = sqlite3.connect(folder / "journal.sqlite", isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("INSERT INTO entry (id, kind, time, detail, data) VALUES ('in the WAL', 'any', '', '{}', x'01')")
    os._exit(0)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_kill_at_any_step_loses_nothing(tmp_path, damaged):
    (start := tmp_path / "start").mkdir()
    shutil.copy(OLD, start / "journal.sqlite")
    assert in_a_child(lambda: add_a_note_and_die(start)) == 0
    expected = [entry_id for (entry_id,) in query(OLD, "SELECT id FROM entry ORDER BY number")] + ["in the WAL"]
    if damaged:
        Journal(start).close()
        with (start / "journal.sqlite").open("r+b") as file:
            file.write(bytes(4096))
    for step in count():
        folder = shutil.copytree(start, tmp_path / str(step))
        status = in_a_child(lambda folder=folder, step=step: open_until_step(folder, step))
        for reader in open_checked, Journal:
            with closing(reader(folder)) as journal:
                assert [head.id for head, _ in journal.walk(data=True) if not head.is_lost] == expected, step
                assert journal.recall("place")["operator"] == "night shift"
        assert not list(folder.glob("*.partial"))
        if status == 0:
            break
        assert status == -signal.SIGKILL
    assert step > 10


def test_a_damaged_journal_of_format_1_gives_what_is_left(tmp_path):
    (tmp_path / "journal.sqlite").write_bytes(bytes(4096) + OLD.read_bytes()[4096:])
    with closing(Journal(tmp_path)) as journal:
        assert [(head.id, data) for head, data in journal.walk(data=True)] == query(OLD, "SELECT id, data FROM entry")
        assert journal.next_seq("result") == 8
    assert (tmp_path / "damaged-1/journal.sqlite").read_bytes()[4096:] == OLD.read_bytes()[4096:]
