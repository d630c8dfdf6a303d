"""Damage under a running station, backups, the copy on a stick, and sending again. tests/soak has random damage."""

import errno
import gzip
import io
import json
import shutil
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest

from fielddaemon.station.journal import upkeep
from fielddaemon.station.journal.checking import open_checked
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.store import Journal
from tests.app.station.rig import Bench, export, table, until, write_config
from tests.support import cli, refusal, succeeds


@pytest.fixture
def measured(bench, monkeypatch):
    monkeypatch.setattr(upkeep, "MIRROR_PAUSE", (0.02, 0))
    bench.start()
    for name in "abc":
        bench.measure(sample_id=name)
    return bench


def counts_of(bench, seq):
    return bench.station.journal.after("result", seq - 1, 1)[0].data


def spoil(path, data):
    """One bit in the middle of the first copy of these bytes."""
    at = path.read_bytes().index(data[5000:5064])
    with path.open("r+b") as file:
        file.seek(at)
        file.write(bytes([data[5000] ^ 1]))


def results_in(folder):
    try:
        with closing(open_checked(folder)) as journal:
            return None if journal.damage else journal.last_seq("result")
    except JournalError:
        return None


def with_stick(bench):
    text = bench.config.read_text()
    bench.config.write_text(f'backup_dir = "stick"\n{text}')
    return bench.launch(bench.config).reference()


def test_a_changed_spectrum_is_named_never_published_and_can_be_retaken(measured, broker, subscribe):
    counts, before = counts_of(measured, 2), export(measured.config)
    measured.close()
    spoil(measured.folder / "journal.sqlite", counts)
    done = cli("export", "--config", measured.config)
    assert (done.returncode, table(done.stdout)) == (1, [before[0], before[2]])
    assert "has lost the spectrum of b (seq 2)" in done.stderr
    assert "spectrum of b (seq 2)" in cli("doctor", "--config", measured.config).stdout

    broker.start()
    spectra, results = subscribe("spectrum"), subscribe("result")
    measured.launch(write_config(measured.folder, measured.simulator.port, broker.port, state_dir="."))
    assert "spectrum of b" in until(lambda: measured.status.damage)
    assert measured.status.damage in measured.status.warnings
    assert measured.reference()("retake", sample="b").ok
    for subscriber, seqs in (spectra, {1, 3, 4}), (results, {1, 2, 3, 4}):
        heard = set()
        while 4 not in heard:
            heard.add(subscriber.next()["seq"])
        assert heard == seqs
    assert [row["sample_id"] for row in export(measured.config)] == ["a", "b", "c"]
    assert measured.launch(measured.config).status.damage
    shutil.rmtree(measured.folder / "damaged-1")
    assert not measured.launch(measured.config).status.damage


def test_damage_under_a_running_station_is_repaired_without_a_new_reference(bench, monkeypatch):
    monkeypatch.setattr(upkeep, "CHECK_PAUSE", (0.05, 0))
    counts = bench.start().measure(sample_id="a") and counts_of(bench, 1)
    until(lambda: bench.station.journal.run("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)])  # it has no copy left
    bench.measure(sample_id="b")
    spoil(bench.folder / "journal.sqlite", counts)
    assert "spectrum of a" in until(lambda: bench.status.damage)
    assert (bench("meter", value=40).message["sample_id"], bench.measure(sample_id="c")["seq"]) == ("b", 3)


def test_a_lone_file_has_its_reference_twice(measured):
    before, (reference,) = export(measured.config), measured.station.journal.entries("reference")
    measured.close()
    (measured.folder / "journal.sqlite-spare").unlink()
    spoil(measured.folder / "journal.sqlite", reference.data[8604:])
    done = cli("export", "--config", measured.config)
    assert (done.returncode, table(done.stdout), "no sample is lost" in done.stderr) == (1, before, True)


def test_a_lone_file_names_by_seq_what_shared_a_page(measured, broker, subscribe):
    for name in "defghi":
        measured.measure(sample_id=name)
    measured.close()
    (measured.folder / "journal.sqlite-spare").unlink()
    content = bytearray((path := measured.folder / "journal.sqlite").read_bytes())
    at = content.index(b'"sample_id":"e"') // 4096 * 4096
    content[at : at + 4096] = bytes(4096)
    path.write_bytes(content)
    done = cli("export", "--config", measured.config)
    left = [int(row["seq"]) for row in table(done.stdout)]
    lost = sorted(set(range(1, 10)) - set(left))
    assert (done.returncode, len(lost) <= 4, f"result {lost[0]} to {lost[-1]}" in done.stderr) == (1, True, True)
    broker.start()
    results, heard = subscribe("result"), set()
    measured.start(broker_port=broker.port)
    assert "without a trace" in until(lambda: measured.status.damage)
    assert measured.measure()["seq"] == 10
    while 10 not in heard:
        heard.add(results.next()["seq"])
    assert heard == {*left, 10}


def test_a_page_that_the_disk_refuses_costs_only_its_sample(measured, monkeypatch):
    counts = counts_of(measured, 2)
    measured.close()
    path = measured.folder / "journal.sqlite"
    bad = path.read_bytes().index(counts[5000:5064]) // 4096
    spoil(path, counts)

    class Failing(io.FileIO):
        def read(self, size):
            if self.tell() // 4096 == bad:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    sound = Path.open
    monkeypatch.setattr(Path, "open", lambda self, *a, **k: Failing(self) if self == path else sound(self, *a, **k))
    with closing(open_checked(measured.folder)) as journal:
        assert [head.seq for head in journal.lost()] == [2]


def test_the_main_file_alone_catches_up_and_the_spare_is_plain_gzip(measured, tmp_path_factory):
    copy = tmp_path_factory.mktemp("copy")
    until(lambda: shutil.copy(measured.folder / "journal.sqlite", copy) and results_in(copy) == 3)
    lines = gzip.decompress((measured.folder / "journal.sqlite-spare").read_bytes()).splitlines()
    kinds = [values[2] for line in lines for name, values, *_ in json.loads(line) if name == "entry"]
    assert kinds == ["reference", *["measurement"] * 3]


def test_opening_reads_the_same_however_large_the_journal_is(measured):
    def bytes_read():
        return int(Path("/proc/thread-self/io").read_text().split()[1])

    read = []
    for more in 0, 150:
        measured.start()
        for _ in range(more):
            measured.measure()
        measured.close()
        before = bytes_read()
        Journal(measured.folder).close()
        read.append(bytes_read() - before)
    assert read[1] < read[0] + 8 * 4096


def test_a_backup_is_made_while_the_station_runs_and_restored(measured, tmp_path_factory):
    stick, card = tmp_path_factory.mktemp("stick"), tmp_path_factory.mktemp("card")
    assert "3 results" in succeeds("backup", stick, "--config", measured.config).stdout
    measured("meter", value=41)
    succeeds("backup", stick, "--config", measured.config)
    assert [each.name for each in stick.iterdir()] == ["journal.sqlite"]
    shutil.copy(stick / "journal.sqlite", card)
    with closing(Bench(card, measured.simulator)) as restored:
        rows = measured.rows()
        measured.close()
        assert repr(restored.start().rows()) == repr(rows)
        assert (restored.measure()["seq"], restored.status.damage) == (4, None)
        succeeds("backup", stick / "later.sqlite", "--config", restored.config)

    (stick / "notes.txt").write_text("mine")
    for other in stick / "notes.txt", stick / "later.sqlite":
        content = other.read_bytes()
        assert "choose another name" in refusal("backup", other, "--config", measured.config)
        assert other.read_bytes() == content
    for own in measured.folder, card:
        assert "own journal" in refusal("backup", own, "--config", measured.config)
    assert "Cannot use" in refusal("backup", stick / "no/such/folder", "--config", measured.config)


def test_an_old_backup_put_over_the_journal_uses_no_seq_again(measured, tmp_path_factory):
    succeeds("backup", old := tmp_path_factory.mktemp("stick") / "old.sqlite", "--config", measured.config)
    measured.measure(sample_id="d")
    measured.close()
    shutil.copy(old, measured.folder / "journal.sqlite")
    assert (measured.start().measure()["seq"], "spectrum of d" in measured.status.damage) == (5, True)


def test_a_stick_may_come_and_go_and_mends_the_journal(measured):
    stick = measured.folder / "stick"
    with_stick(measured)
    until(lambda: any("plug in a stick" in each for each in measured.status.warnings))
    assert not stick.exists()
    stick.mkdir()
    until(lambda: results_in(stick / "cart-1") == 3 and not measured.status.warnings)
    stick.rename(pulled := stick.with_name("pulled"))
    assert measured.measure(sample_id="d")["accepted"]
    until(lambda: measured.status.warnings)
    spoil(pulled / "cart-1/journal.sqlite", counts_of(measured, 1))
    pulled.rename(stick)
    until(lambda: results_in(stick / "cart-1") == 4)
    assert (stick / "cart-1/journal-1.sqlite").exists()
    measured("meter", value=41)
    rows, counts = measured.rows(), counts_of(measured, 2)
    measured.close()
    with closing(JournalReader(stick / "cart-1")) as copy:
        assert copy.last_seq("event") == 1

    spoil(measured.folder / "journal.sqlite", counts)
    measured.launch(measured.config)
    assert "no sample lost" in until(lambda: measured.status.damage)
    assert repr(measured.rows()) == repr(rows)


def test_resend_publishes_again_from_a_seq_or_a_day(measured, broker, subscribe):
    assert "no broker" in measured("resend", seq=1).text
    broker.start()
    measured("meter", value=40, sample="a")
    measured.start(broker_port=broker.port).measure(sample_id="d")
    measured("meter", value=41)
    until(lambda: not any(measured.status.broker.unsent.values()))
    heard = {topic: subscribe(topic) for topic in ("result", "spectrum", "event")}
    for start, results, events in ({"seq": 4}, [4], [2]), ({"since": str(date.today())}, [1, 2, 3, 4], [1, 2]):
        assert measured("resend", **start).ok
        for topic, seqs in ("result", results), ("spectrum", results), ("event", events):
            assert [heard[topic].next()["seq"] for _ in seqs] == seqs
    wrong = {}, {"seq": 5}, {"since": "yesterday"}, {"since": str(date.today() + timedelta(2))}, {"since": "0001-01-01"}
    assert [measured("resend", **start).ok for start in wrong] == [False] * 5

    broker.stop()
    assert measured("resend", seq=2).ok
    assert measured.launch(measured.config).status.unsent == 3


def test_control_characters_in_an_id_do_not_reach_the_terminal(tmp_path, simulator, run_station):
    station = run_station(write_config(tmp_path, simulator.port))
    (tmp_path / "list.csv").write_text("sample_id,plot\na\x9b2J\x7f,1\nb,2\n")
    assert "a\\u009b2J\\u007f" in succeeds("ctl", "list", "list.csv", cwd=tmp_path).stdout
    assert json.loads(succeeds("ctl", "--json", "status", cwd=tmp_path).stdout)["next"]["sample_id"] == "a\x9b2J\x7f"
    assert "\\u001b[2J" in refusal("export", "--config", "\x1b[2J.toml", cwd=tmp_path)
    station.reference(simulator).ask("measure")
    assert export(station.config)[0]["sample_id"] == "a\x9b2J\x7f"
    assert not any(each.stat().st_mode & 0o007 for each in [tmp_path / "state", *tmp_path.glob("state/journal*")])
