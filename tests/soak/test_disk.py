"""A disk that is full or read-only: a small tmpfs where mounting is allowed, and limits of the process anywhere."""

import os
import resource
import shutil
import subprocess
from contextlib import closing, suppress

import pytest

from fielddaemon.demo import LEAVES
from fielddaemon.station.commands import repair
from fielddaemon.station.journal import upkeep
from fielddaemon.station.journal.checking import open_checked
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.store import Journal
from tests.app.station.rig import PATIENCE_S, Bench, export, until, write_config
from tests.formats.make import MODEL
from tests.soak.promise import check_delivery, check_journal, confirmed, length, measure
from tests.support import COMMAND, cli, refusal


@pytest.fixture
def card(tmp_path, cleanup):
    (path := tmp_path / "state").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "card", path], capture_output=True).returncode:
        pytest.skip("this user may not mount a disk")
    cleanup.callback(subprocess.run, ["umount", "--lazy", path], check=True)
    return path


def fill(card, leaving=0):
    with (card / "photos").open("wb", buffering=0) as file, suppress(OSError):
        for _ in range(64):
            file.write(bytes(2**20))
    os.truncate(card / "photos", (card / "photos").stat().st_size - leaving)


def measure_until_refused(station, simulator, told):
    for number in range(1000):
        if not (reply := measure(station, simulator, number))["ok"]:
            assert reply["text"].startswith("Nothing was saved"), reply["text"]
            assert "room" in reply["text"]
            return
        told.append(reply["message"])
    raise AssertionError("nothing was refused")


def test_a_full_disk_is_foretold_refused_and_survived(card, simulator, broker, subscribe, run_station, tobacco):
    broker.start()
    subscriber, told = subscribe("result"), []
    config = write_config(card.parent, simulator.port, broker.port)
    station = run_station(config).reference(simulator)
    told.append((reply := measure(station, simulator, 0))["message"])
    assert (reply["ok"], "make room before" in reply["text"]) == (True, True)
    assert "make room before" in station.status()["warnings"][0]
    for round_ in range(length(2, 20)):
        fill(card, leaving=round_ * 4096)
        measure_until_refused(station, simulator, told)
        assert "disk is full" in station.status()["warnings"][0]
        until(lambda station=station: station.status()["unsent"] == 0)
        if round_ % 2:  # and the battery goes
            station.kill()
            station = run_station(config)
        (card / "photos").unlink()
        told.append(confirmed(station.reference(simulator) if round_ % 2 else station, simulator, 0))
    assert check_journal(card, told, tobacco) == told
    check_delivery(subscriber, told)


def test_while_no_write_succeeds_the_backlog_still_goes_out(
    tmp_path, simulator, broker, subscribe, run_station, tobacco
):
    """As when the kernel turns a failing card read-only under a running station."""
    station = run_station(write_config(tmp_path, simulator.port, broker.port)).reference(simulator)
    told = [confirmed(station, simulator, number) for number in range(3)]
    limits = resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    measure_until_refused(station, simulator, told)
    assert (len(told), station.ask("meter", value=40)["ok"]) == (3, False)
    broker.start(acl=[])
    subscriber = subscribe("result")
    broker.allow(["status", "result", "spectrum"], now=True)
    check_delivery(subscriber, told)
    resource.prlimit(station.process.pid, resource.RLIMIT_FSIZE, limits)
    told.append(confirmed(station, simulator, 3))
    assert check_journal(tmp_path / "state", told, tobacco) == told


@pytest.fixture(params=["stop", "kill"])
def stopped(request, tmp_path, simulator, run_station):
    """Gives the settings of a station that has measured one leaf. A kill leaves that in the WAL file."""

    def run():
        station = run_station(write_config(tmp_path, simulator.port)).reference(simulator)
        confirmed(station, simulator, 0)
        getattr(station, request.param)()
        return station.config

    return run


def test_a_full_or_read_only_disk_can_be_exported(card, stopped, run_station):
    config = stopped()
    subprocess.run(["mount", "-o", "remount,ro", card], check=True)
    assert len(export(config)) == 1
    assert "Read-only" in refusal("run", "--config", config)
    subprocess.run(["mount", "-o", "remount,rw", card], check=True)
    fill(card)
    assert len(export(config)) == 1
    if not (card / "journal.sqlite-wal").exists():
        assert "has room" in refusal("run", "--config", config, timeout=PATIENCE_S)
    (card / "photos").unlink()
    assert run_station(config).status()["results"] == 1


def test_a_full_disk_under_a_command_gives_one_sentence_and_no_partial_file(card, tmp_path):
    shutil.copy(MODEL.with_name("journal-2.sqlite"), tmp_path / "journal.sqlite")
    config = write_config(tmp_path, 1, state_dir=".")
    (card / "old.csv").write_text("an earlier export")
    fill(card, leaving=4096)
    for command in [
        ("export", "--config", config, "-o", card / "old.csv", "--overwrite"),
        ("backup", "--config", config, card / "copy.sqlite"),
        ("train", LEAVES, "--target", "n_pct", "--recipe", "plsr", "-o", card / "n.onnx"),
    ]:
        done = cli(*command)
        assert (done.returncode, "room" in done.stderr.splitlines()[-1], "Traceback" in done.stderr) == (1, True, False)
    assert sorted(each.name for each in card.iterdir()) == ["old.csv", "photos"]
    assert (card / "old.csv").read_text() == "an earlier export"
    for command in ("export", "--config", config), ("predict", MODEL, LEAVES, LEAVES):
        with (card / "out.csv").open("w") as out:
            done = subprocess.run([*COMMAND, *command], stdout=out, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, done.stderr.count("\n"), "no room" in done.stderr) == (1, 1, True), done.stderr
        assert (card / "out.csv").read_text() == ""


def test_a_migration_on_a_full_disk_loses_nothing(card):
    old = MODEL.with_name("journal-1.sqlite")
    shutil.copy(old, card / "journal.sqlite")
    rows, refusals = export(config := write_config(card.parent, 1)), 0
    for room in range(0, 2 * old.stat().st_size, 3 * 4096):
        fill(card, leaving=room)
        try:
            Journal(card).close()
        except JournalError as error:
            assert "has room" in str(error)  # noqa: PT017
            refusals += 1
        with closing(open_checked(card)) as journal:
            assert (journal.damage, journal.last_seq("result")) == (None, 7)
        assert not list(card.glob("*.partial"))
    assert (refusals > 3, (card / "journal.sqlite").read_bytes() != old.read_bytes()) == (True, True)
    assert export(config) == rows


def test_a_repair_waits_for_room(card, simulator, monkeypatch, cleanup):
    monkeypatch.setattr(upkeep, "CHECK_PAUSE", (0.05, 0))
    monkeypatch.setattr(repair, "RETRY_S", 0.05)
    bench = cleanup.enter_context(closing(Bench(card, simulator))).start()
    for name in "abc":
        bench.measure(sample_id=name)
    fill(card)
    with (card / "journal.sqlite-spare").open("r+b") as spare:
        spare.write(bytes(64))
    until(lambda: "needs room" in (bench.status.damage or ""))
    (card / "photos").unlink()
    until(lambda: bench.station.wake() or "no sample lost" in bench.status.damage)
    assert (bench.measure(sample_id="d")["seq"], bench.column("sample_id")) == (4, list("abcd"))


def test_one_who_may_only_read_can_export_and_leaves_nothing_behind(tmp_path, stopped, cleanup):
    config, state = stopped(), tmp_path / "state"
    files = sorted(state.iterdir())
    assert len(export(config)) == 1
    assert sorted(state.iterdir()) == files  # as another user's, they would lock the station out
    cleanup.callback(state.chmod, 0o700)
    for path in *files, state:
        path.chmod(0o500)
    obeying = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert subprocess.run([*obeying, "touch", state / "new"], capture_output=True).returncode
    done = subprocess.run([*obeying, *COMMAND, "export", "--config", config], capture_output=True, text=True)
    assert len(done.stdout.splitlines()) == 2, done.stderr
