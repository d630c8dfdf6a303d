"""`doctor`, beside a station that is stopped, running or hung."""

import os
import signal
import time
from contextlib import closing

import pytest

from fielddaemon.station.interfaces.control import client
from fielddaemon.station.journal import disk
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.service.doctor.checks import examine
from tests.app.station.rig import until, write_config
from tests.support import cli, free_port, succeeds


def found(config, verdict="FAULT"):
    return {finding.part: finding.text for finding in examine(config) if finding.verdict == verdict}


def test_a_sound_station_that_is_stopped_passes_and_nothing_is_written(tmp_path, simulator, broker, spad_model):
    config = write_config(tmp_path, simulator.port, broker.start().port, [spad_model])
    before = set(tmp_path.iterdir())
    lines = [line.split()[:2] for line in succeeds("doctor", "--config", config).stdout.splitlines()]
    assert {part for _, part in lines} >= {"settings", "models", "instrument", "meter", "broker", "clock", "disk"}
    assert {verdict for verdict, part in lines if part != "clock"} == {"ok"}
    assert "V" in simulator.commands
    assert set(tmp_path.iterdir()) == before


def test_every_fault_is_named_in_one_run_and_no_secret_is(tmp_path, broker, spad_model):
    (tmp_path / "cut.onnx").write_bytes(spad_model.read_bytes()[:-100])
    (tmp_path / "password").write_text("hunter2\n")
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "journal.sqlite").write_text("not a database " * 100)
    more = (
        'username = "cart"\npassword_file = "password"\n[meter]\nport = "no-port"\n[gps]\nport = "no-port"\n'
        '[folder]\npath = "nowhere"\n[measuring]\nsample_list = "no-list.csv"\n'
    )
    broker.start("allow_anonymous false")
    done = cli("doctor", "--config", write_config(tmp_path, free_port(), broker.port, ["cut.onnx"], more=more))
    faults = {line.split()[1]: line for line in done.stdout.splitlines() if line.startswith("FAULT")}
    remedies = {
        "list": "check the path",
        "instrument": "power, cable and address",
        "meter": "dialout",
        "GPS": "plug it in",
        "folder": "mount it",
        "broker": "password",
        "models": "copy it again",
        "journal": "damaged",
    }
    assert {part: remedy for part, remedy in remedies.items() if remedy in faults.get(part, "")} == remedies, faults
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "hunter2" not in done.stdout + done.stderr


def test_bad_settings_and_a_state_dir_that_is_a_file(tmp_path, simulator):
    config = write_config(tmp_path, simulator.port, spectrometer="warmup = 1")
    assert "warmup is not a setting" in found(config)["settings"]
    assert list(found(write_config(tmp_path, simulator.port, state_dir="station.toml"))) == ["journal"]


def test_a_filling_disk_and_an_unset_clock_are_warnings(tmp_path, simulator, monkeypatch):
    config = write_config(tmp_path, simulator.port, state_dir=".")
    with closing(Journal(tmp_path)):
        monkeypatch.setattr(disk, "LOW_BYTES", 10**18)
        monkeypatch.setattr(time, "time", lambda: 0.0)
        assert (found(config), set(found(config, "warning"))) == ({}, {"clock", "disk"})


def test_a_running_station_keeps_its_connection_and_reference(tmp_path, simulator, broker, run_station):
    station = run_station(write_config(tmp_path, simulator.port, broker.start().port))
    assert station.ask("reference")["ok"]
    until(lambda: station.status()["broker"]["connected"])
    assert found(station.config) == {}
    assert "station" not in found(station.config, "warning")
    os.utime(station.config, (time.time() + 10,) * 2)
    assert "restart it" in found(station.config, "warning")["station"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "STATUS_TIMEOUT_S", 0.2)
        station.process.send_signal(signal.SIGSTOP)
        os.waitpid(station.process.pid, os.WUNTRACED)
        assert "left alone" in found(station.config)["station"]
        station.process.send_signal(signal.SIGCONT)
    assert list(simulator.commands).count("RESTORE,1") == 1
    assert station.ask("measure")["ok"]

    simulator.stop()
    broker.stop()
    until(lambda: set(found(station.config)) == {"instrument", "broker"})
