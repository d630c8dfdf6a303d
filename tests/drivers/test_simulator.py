"""The simulator, seen through the unchanged driver and through bare sockets."""

import csv
import gzip
import socket
import struct
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from fielddaemon.demo import LEAVES
from fielddaemon_drivers.errors import Aborted, CapNeeded, CommandFailed, ConnectionLost, DriverError
from fielddaemon_drivers.fieldspec import Event, FieldSpec, Timeouts, dark_corrected, reflectance
from fielddaemon_drivers.simulator import Conditions, Fault, Leaves, Simulator, send_control

with gzip.open(LEAVES, "rt") as file:
    _header, *_rows = csv.reader(file)
IDS = [row[0] for row in _rows]
TRUTH = np.array([row[_header.index("350") :] for row in _rows], dtype=float)
BANDS = np.arange(350, 2501)


class Rig:
    def __init__(self, simulator, driver):
        self.simulator, self.driver = simulator, driver

    def reference(self):
        self.driver.optimise()
        self.dark, self.white = self.driver.dark(), self.driver.acquire(25)

    def measure(self):
        return reflectance(self.driver.acquire(), self.white, self.dark)

    def sees(self, expected):
        np.testing.assert_allclose(self.measure(), expected, rtol=0, atol=1e-6)


@contextmanager
def running(leaves=None, referenced=True, **conditions):
    leaves = leaves or Leaves(IDS, BANDS, TRUTH)
    with (
        Simulator(leaves, conditions=Conditions(**{"noise": 0} | conditions)) as simulator,
        FieldSpec("127.0.0.1", simulator.port, Timeouts(command=1.5, retry=0.01)) as driver,
    ):
        rig = Rig(simulator, driver)
        assert driver.wait(10) == Event.CONNECTED
        if referenced:
            rig.reference()
        yield rig


@pytest.mark.parametrize("conditions", [{}, {"second_splice": 1830}, {"firmware": 1.2}, {"light": 0.2}])
def test_every_leaf_comes_back_in_order_across_references(conditions):
    with running(**conditions) as rig:
        assert rig.driver.instrument.splices == (1000, conditions.get("second_splice", 1800))
        for row, leaf in enumerate([*TRUTH, TRUTH[0]]):
            if row == 50:
                rig.reference()
            rig.sees(leaf)


def test_drift_is_enough_to_show_the_wrong_sign():
    with running() as rig:
        scan = [rig.driver.acquire() for _ in range(30)][-1]
        assert abs(reflectance(scan, rig.white, rig.dark, drift_sign=1) - TRUTH[29]).max() > 0.01


def test_default_noise_is_as_rough_as_real_leaves():
    with running(noise=1) as rig:
        noise = np.array([rig.measure() for _ in TRUTH]) - TRUTH
    for low, high in [(350, 400), (800, 950), (1500, 1750), (2400, 2500)]:
        ours, real = (np.diff(rows[:, low - 350 : high - 350], 3).std() for rows in (noise, TRUTH))
        assert 1 / 4 < ours / real < 4, (low, ours, real)


def test_short_uneven_table_with_gaps():
    with running(Leaves(["a"], [900, 400, 450.5, 500], [[0.5, 0.1, np.nan, 0.3]])) as rig:
        bands = np.array([350, 400, 450, 700, 2500]) - 350
        np.testing.assert_allclose(rig.measure()[bands], [0.1, 0.1, 0.2, 0.4, 0.5], atol=1e-6)


@pytest.mark.parametrize(
    ("bands", "rows", "cause"),
    [
        ([], [[]], "no spectra"),
        ([0.4, 0.5], [[1, 1]], "nanometres"),
        ([400, 500], [[np.nan] * 2], "Sample a"),
    ],
)
def test_unusable_tables(bands, rows, cause):
    with pytest.raises(DriverError, match=cause):
        Leaves(["a"], bands, rows)


def test_scenes_override_the_automatic_one():
    with running() as rig:
        for scene, expected in [
            (["panel"], 1),
            (["cap"], 0),
            (["empty"], 0.03),
            (["leaf", IDS[7]], TRUTH[7]),
            (["leaf", np.full(2151, 0.4)], 0.4),
            (["half", 7], TRUTH[7] / 2 + 0.015),
        ]:
            rig.simulator.show(*scene)
            rig.sees(expected)
            rig.sees(expected)
        rig.simulator.show("auto")
        rig.sees(TRUTH[0])
        rig.simulator.show("glint")
        assert rig.driver.acquire().saturated == ("VNIR", "SWIR1", "SWIR2")
        rig.simulator.show("unlit")
        rig.reference()
        assert rig.white.settings.gains == (16, 16)
        assert dark_corrected(rig.white, rig.dark).max() < 1000


def test_mishaps_have_a_size():
    def seen(*scene):
        rig.simulator.show(*scene)
        return reflectance(rig.driver.acquire(), rig.white, rig.dark)

    with running() as rig:
        for name, size in ("leaf_cover", "0.8"), ("panel_cover", "0.1"), ("water_um", "10"):
            send_control(rig.simulator.port, ["set", name, size])
        np.testing.assert_allclose(seen("half", 7), 0.8 * TRUTH[7] + 0.006, atol=1e-4)
        np.testing.assert_allclose(seen("covered", 7), 0.1 * TRUTH[7] + 0.9, atol=1e-4)
        # Water absorbs 30 and 130 per cm in its two bands, and nothing in the visible.
        np.testing.assert_allclose(seen("wet")[[200, 1100, 1580]], np.exp([0, -0.06, -0.26]), atol=0.005)
        gain = seen("stacked", 7) - TRUTH[7]
        assert abs(gain[675 - 350]) < 0.001 < 0.1 < gain[850 - 350] < 0.2
        with pytest.raises(DriverError, match="use 0 to 1"):
            send_control(rig.simulator.port, ["set", "leaf_cover", "50"])
        with pytest.raises(DriverError, match="has no leaf"):
            send_control(rig.simulator.port, ["wet", IDS[7]])


def test_conditions():
    with running(sunlight=True) as rig:
        assert rig.white.counts[1380 - 350] < 10 < 10000 < rig.white.counts[1600 - 350]
    with running(splice_step=0.05) as rig:
        assert (rig.white.saturated, rig.white.cooler_alarms) == ((), ())
        rig.sees(TRUTH[0] * np.where((BANDS > 1000) & (BANDS <= 1800), 1.05, 1))
        rig.simulator.show("panel")
        rig.simulator.conditions.light_drift = -0.1
        for level in (1, 0.9, 0.81):
            rig.sees(level)
        rig.simulator.conditions.cooler_alarm = True
        assert rig.driver.acquire().cooler_alarms == ("SWIR1", "SWIR2")


@pytest.mark.parametrize("white_first", [False, True])
def test_without_a_shutter_the_second_dark_is_capped(white_first):
    with running(referenced=False, shutter=False) as rig:
        with pytest.raises(CapNeeded):
            rig.reference()
        if white_first:
            rig.white, rig.dark = rig.driver.acquire(), rig.driver.dark()
        else:
            rig.dark, rig.white = rig.driver.dark(), rig.driver.acquire()
        rig.sees(TRUTH[0])


def test_faults_that_keep_the_connection():
    with running() as rig:
        for fault in (Fault("error", -11), Fault("split", 97), Fault("delay", 0.1), Fault("trigger")):
            rig.simulator.inject(fault)
        with pytest.raises(CommandFailed, match="SWIR time-out"):
            rig.measure()
        for leaf in TRUTH[:3]:
            rig.sees(leaf)
        assert rig.driver.wait(0) == Event.TRIGGER


@pytest.mark.parametrize("kind", ["drop", "cut", "stall"])
def test_faults_that_lose_the_connection_but_no_leaf(kind):
    with running() as rig:
        rig.simulator.inject(Fault(kind))
        with pytest.raises(ConnectionLost):
            rig.measure()
        rig.reference()
        rig.sees(TRUTH[0])


def test_switching_off_and_on():
    with running() as rig:
        simulator = rig.simulator
        for off, on in [
            (simulator.stop, simulator.start),
            (lambda: simulator.power(False), lambda: send_control(simulator.port, ["power", "on"])),
        ]:
            off()
            assert [rig.driver.wait(10), rig.driver.wait(0.3)] == [Event.LOST, Event.TIMEOUT]
            on()
            assert rig.driver.wait(10) == Event.CONNECTED


def test_trigger_is_dead_until_rearmed():
    with running() as rig:
        for _ in range(2):
            assert rig.simulator.press_trigger()
            assert rig.driver.wait(10) == Event.TRIGGER
            assert not rig.simulator.press_trigger()
            assert rig.driver.wait(0) == Event.TIMEOUT


def test_abort_of_a_long_scan_keeps_the_reference():
    with running() as rig:
        simulator = rig.simulator
        simulator.conditions.pace = 1

        def abort_once_scanning():
            while "A,1,5000" not in list(simulator.commands):
                threading.Event().wait(0.01)
            rig.driver.abort()

        threading.Thread(target=abort_once_scanning, daemon=True).start()
        with pytest.raises(Aborted):
            rig.driver.acquire(5000)
        simulator.conditions.pace = 0
        rig.sees(TRUTH[0])


def test_commands_that_our_driver_never_sends():
    with (
        Simulator(Leaves(IDS, BANDS, TRUTH)) as simulator,
        socket.create_connection(("127.0.0.1", simulator.port), 10) as client,
        client.makefile("rb") as stream,
    ):

        def ask(command, size):
            client.sendall(command)
            return struct.unpack_from(f">{size // 4}i", stream.read(size))

        assert len(stream.readline() + stream.readline()) == 47 + len(f"127.0.0.1{simulator.port}")
        assert ask(b"A", 8860)[0] == 300
        assert ask(b"RESTORE,1\n", 7616)[:2] == (100, 0)
        assert ask(b"A,2,4", 8860)[16] == 4
        assert ask(b"A,4,700,2100", 8860)[56:58] == (700, 2100)
        assert ask(b"A,5,1", 8860)[21] == 1
        assert ask(b"A,1,0", 8860)[:2] == (200, -19)
        assert ask(b"IC,2,0,x", 20)[:2] == (900, -19)
        assert ask(b"INIT,0,Nothing", 50)[:2] == (400, -8)
        assert ask(b"ERASE", 7616)[:2] == (500, -6)
        assert ask(b"\xff?", 50)[1] == -6
        assert ask(b"OPT,1", 28)[2:5] == (1, 512, 700)
