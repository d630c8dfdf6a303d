import os
import sqlite3
from contextlib import closing

import pytest

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.store import Journal


def test_entries_come_back_in_order_whatever_the_clock_says(journal, tmp_path):
    written = [Entry("measurement", time=f"{2300 - year}-01-01", data=bytes([year])) for year in range(150)]
    for entry in written:
        journal.append(entry)
        journal.append(Entry("from a later release", about=entry.id))
    with closing(JournalReader(tmp_path)) as reader:
        assert list(reader.entries("measurement")) == written


def test_each_topic_has_its_own_count_and_place(journal, tmp_path):
    for topic in "result", "event", "result":
        journal.append(Entry("any", topic=topic, seq=journal.next_seq(topic), message="{}"))
    journal.mark_delivered("result", 1)
    journal.close()
    with closing(Journal(tmp_path)) as reopened:
        assert (reopened.next_seq("result"), reopened.next_seq("event")) == (3, 2)
        assert (reopened.delivered("result"), reopened.delivered("spectrum")) == (1, 0)
        assert [entry.seq for entry in reopened.after("result", 1, limit=9)] == [2]


def test_an_entry_is_synced_even_after_an_unsynced_delivery_mark(journal):
    journal.mark_delivered("result", 0)
    for _ in range(2):  # the second time, Python reuses its statements
        journal.append(Entry("any"))
        assert journal.run("SELECT * FROM pragma_synchronous, pragma_journal_mode") == [(2, "wal")]
        journal.mark_delivered("result", 0)


def test_a_frozen_reader_sees_one_moment(journal, tmp_path):
    journal.append(first := Entry("any"))
    with closing(JournalReader(tmp_path)) as reader:
        reader.freeze()
        journal.append(Entry("any"))
        assert list(reader.entries("any")) == [first]


def test_a_reader_of_a_stopped_journal_notices_a_station_that_writes_under_it(tmp_path):
    Journal(tmp_path).close()
    os.utime(tmp_path / "journal.sqlite", (0, 0))
    with closing(JournalReader(tmp_path)) as reader:
        with closing(Journal(tmp_path)) as started:
            started.append(Entry("any"))
        with pytest.raises(JournalError, match="try again"):
            reader.last_seq("result")


def test_a_key_is_recorded_once(journal):
    journal.append(Entry("any", key="once"))
    with pytest.raises(JournalError):
        journal.append(Entry("any", key="once"))


@pytest.mark.parametrize("sql", ["UPDATE entry SET kind = 'other'", "DELETE FROM entry"])
def test_entries_cannot_be_changed(journal, sql):
    journal.append(Entry("any"))
    with closing(sqlite3.connect(journal.path)) as db, pytest.raises(sqlite3.IntegrityError, match="never"):
        db.execute(sql)


def test_a_full_disk_refuses_an_entry_and_room_mends_it(journal):
    journal.run("PRAGMA max_page_count = 1")
    with pytest.raises(JournalError, match="has room"):
        journal.append(Entry("any", data=bytes(9000)))
    journal.run("PRAGMA max_page_count = 1000")
    journal.append(kept := Entry("any", data=bytes(9000)))
    assert list(journal.entries("any")) == [kept]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("PRAGMA user_version = 3", "newer"),
        ("PRAGMA application_id = 7", "not a fielddaemon"),
        (None, "damaged"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(journal, tmp_path, sql, words):
    journal.close()
    journal.spare.path.unlink()  # which would show that it is ours, and damaged
    if sql:
        with closing(sqlite3.connect(journal.path)) as db:
            db.execute(sql)
    else:
        journal.path.write_bytes(b"someone's notes" * 100)
    before = journal.path.read_bytes()
    with pytest.raises(JournalError, match=words):
        Journal(tmp_path)
    assert journal.path.read_bytes() == before
