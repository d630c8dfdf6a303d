import time

import pytest

from fielddaemon.errors import UserError
from fielddaemon.station.journal import clock
from fielddaemon_drivers.simulator.serial_device import SerialDevice
from tests.app.station.rig import Clock, export, until
from tests.drivers.test_gps import sentence

NOON = 1811851200  # 2027-06-01 12:00 UTC


@pytest.fixture(autouse=True)
def unsynchronised(monkeypatch):
    monkeypatch.setattr(clock, "system_is_synchronised", lambda: False)


def test_the_best_source_wins_and_runs_on_with_the_monotonic_clock(monkeypatch):
    wall = clock.WallClock(monotonic := Clock())
    assert wall.now()[1:] == (False, "none")
    with pytest.raises(UserError):
        wall.tell("phone", 0)
    wall.tell("phone", NOON)
    monotonic.now = 90
    assert wall.now() == ("2027-06-01T12:01:30.000Z", True, "phone")
    monkeypatch.setattr(clock, "system_is_synchronised", lambda: True)
    monkeypatch.setattr(time, "time", lambda: NOON + 7)
    assert wall.now() == ("2027-06-01T12:00:07.000Z", True, "system")
    wall.tell("gps", NOON)
    assert wall.now() == ("2027-06-01T12:00:00.000Z", True, "gps")


def test_order_ignores_the_time_and_export_selects_local_days(bench):
    bench.start().measure(sample_id="untrusted")
    for name, hours in ("later", 24 * 400), ("noon", 0), ("evening", 10):
        bench("time", unix_time=NOON + 3600 * hours)
        bench.measure(sample_id=name)
    assert bench.column("sample_id", "time_trusted") == [
        ("untrusted", "false"),
        *((name, "true") for name in ("later", "noon", "evening")),
    ]

    def chosen(*options):
        rows = export(bench.config, *options, env={"TZ": "CST-8"})
        return [row["sample_id"] for row in rows if row["time_trusted"] == "true"]

    assert chosen("--date", "2027-06-01") == ["noon"]
    assert chosen("--since", "2027-06-02") == ["later", "evening"]


def test_a_gps_gives_position_and_time_until_its_fix_is_stale(bench):
    with SerialDevice(bench.folder / "gps") as gps:
        bench.start("[gps]\nport = 'gps'\n")
        assert "latitude" not in bench.measure()

        def fixed():
            gps.send(f"{sentence('GNRMC,120000,A,3345.000,S,07030.000,W,0,0,010627,,')}\r\n".encode())
            return not bench.status.gps.problem

        until(fixed)
    until(lambda: not bench.status.gps.connected)
    result = bench.measure()
    assert (result["latitude"], result["longitude"]) == (-33.75, -70.5)
    assert (result["time"], result["time_source"]) == ("2027-06-01T12:00:00.000Z", "gps")
    bench.clock.now = 6
    assert "latitude" not in bench.measure()
