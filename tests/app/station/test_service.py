"""The systemd unit, and what a real station process tells a socket that stands where systemd's would."""

import configparser
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from fielddaemon.station.commands.definitions import Measure
from fielddaemon.station.commands.queue import CommandQueue
from fielddaemon.station.commands.table import COMMANDS
from fielddaemon.station.interfaces.mqtt import publisher
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.white import LONGEST_INTEGRATION_MS
from fielddaemon.station.service import watchdog
from fielddaemon.station.settings.sections import SpectrometerSettings
from fielddaemon_drivers.simulator import Fault
from tests.app.station.rig import PATIENCE_S, until, write_config

UNIT = Path(__file__).parents[3] / "systemd" / "fielddaemon.service"
PERIOD_US = 300_000
FED = {"WATCHDOG_USEC": str(PERIOD_US), "WATCHDOG": "1"}

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs the package systemd")


@pytest.fixture
def systemd(request, tmp_path, monkeypatch):
    address = getattr(request, "param", str(tmp_path / "notify")).format(pid=os.getpid())
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(address.replace("@", "\0"))
        listener.settimeout(PATIENCE_S)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        monkeypatch.setenv("WATCHDOG_USEC", str(PERIOD_US))
        monkeypatch.delenv("WATCHDOG_PID", raising=False)
        yield listener


def heard(systemd):
    return dict(line.split("=") for line in systemd.recv(4096).decode().splitlines())


@pytest.mark.parametrize("systemd", ["@fielddaemon-test-{pid}"], indirect=True)
def test_a_station_is_ready_feeds_the_watchdog_and_asks_for_time_to_acquire(tmp_path, systemd, simulator, run_station):
    station = run_station(write_config(tmp_path, simulator.port))
    until(lambda: heard(systemd) == {"READY": "1"})
    assert [heard(systemd) for _ in range(3)] == [FED] * 3

    simulator.inject(Fault("delay", 1, command="A"))
    asking = threading.Thread(target=station.ask, args=["reference"])
    asking.start()
    longer = until(lambda: (said := heard(systemd)) != FED and said)
    assert int(longer["WATCHDOG_USEC"]) > 100e6
    assert heard(systemd) == FED
    asking.join()
    assert station.status()["state"] == "ready"

    station.process.terminate()
    until(lambda: heard(systemd) == {"STOPPING": "1"})
    assert station.process.wait(PATIENCE_S) == 0


def test_a_hung_command_starves_the_watchdog(systemd):
    core, entered, freed = CommandQueue(watchdog.feed), threading.Event(), threading.Event()

    def hang(_):
        entered.set()
        freed.wait(PATIENCE_S)
        return Reply(ok=True, text="")

    core.submit(Measure())
    with core.running(hang, attend=lambda: float("inf")):
        assert entered.wait(PATIENCE_S)
        assert heard(systemd) == FED
        systemd.settimeout(2 * PERIOD_US / 1e6)
        with pytest.raises(TimeoutError):
            heard(systemd)
        freed.set()
        systemd.settimeout(PATIENCE_S)
        assert heard(systemd) == FED


def test_a_hung_mqtt_thread_starves_the_watchdog(systemd, bench, broker, monkeypatch):
    entered, freed = threading.Event(), threading.Event()
    bench.start(broker_port=broker.start().port)
    until(lambda: bench.status.broker.connected)
    monkeypatch.setattr(publisher, "HUNG_AFTER_S", 0)
    monkeypatch.setattr(publisher.Connection, "wait", lambda *_: entered.set() or freed.wait(PATIENCE_S))
    bench.station.wake_publisher()
    assert entered.wait(PATIENCE_S)
    systemd.settimeout(2 * PERIOD_US / 1e6)
    with pytest.raises(TimeoutError):
        list(map(heard, [systemd] * 30))  # what was sent before the hang
    monkeypatch.undo()
    monkeypatch.setenv("NOTIFY_SOCKET", systemd.getsockname())
    monkeypatch.setenv("WATCHDOG_USEC", str(PERIOD_US))
    freed.set()
    systemd.settimeout(PATIENCE_S)
    assert heard(systemd) == FED


def test_a_failure_around_a_command_is_answered_and_the_loop_goes_on():
    core = CommandQueue(watchdog.feed)
    with core.running(lambda _: 1 / 0, attend=lambda: float("inf")):
        for _ in range(2):
            assert "ZeroDivisionError" in core.submit(Measure()).result(PATIENCE_S).text


def longest_s(name, settings):
    entries = (entry for kind, entry in COMMANDS.items() if kind.model_fields["command"].default == name)
    return min(entry.allowance_s(settings) for entry in entries)


@pytest.mark.parametrize("scans", [1, 25, 1000])
def test_the_slowest_acquisition_that_the_procedure_allows_is_given_its_time(scans):
    settings = SpectrometerSettings(host="127.0.0.1", scans=scans, reference_scans=scans)
    scan_s = scans * LONGEST_INTEGRATION_MS / 1000
    assert all(longest_s(name, settings) > scan_s for name in ("measure", "retake", "check"))
    assert all(longest_s(name, settings) > 2 * scan_s + 90 for name in ("reference", "step"))
    assert longest_s("undo", settings) == 0


@needs_systemd
def test_systemd_finds_no_fault_in_the_unit_and_little_exposure(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/fielddaemon/bin/fielddaemon", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, UNIT.name in verified.stderr) == (0, False), verified.stderr
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=25", unit], check=True)


def test_the_unit_hides_neither_the_serial_ports_nor_the_state_of_the_clock():
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(UNIT)
    assert not {"privatedevices", "protectclock"} & set(unit["Service"])
    assert {"adjtimex", "clock_adjtime"} <= set(unit["Service"]["SystemCallFilter"].split())
    assert {"ttyUSB", "ttyACM"} <= set(re.findall(r"DeviceAllow=char-(\w+) rw", UNIT.read_text()))
