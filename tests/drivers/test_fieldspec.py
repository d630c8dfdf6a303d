"""The driver against byte transcripts, including everything that the protocol leaves open."""

import struct
import threading
import time

import numpy as np
import pytest

from fielddaemon_drivers.errors import Aborted, CapNeeded, CommandFailed, ConnectionLost, DriverError
from fielddaemon_drivers.fieldspec import Event, FieldSpec, Instrument, Settings, Timeouts, reflectance
from tests.drivers.transcript import (
    DARK,
    FLASH,
    GREETING,
    HANG_UP,
    LIGHT,
    control,
    param,
    playing,
    spectrum,
    start_up,
    words,
)
from tests.support import free_port

OPTIMISE = ("OPT,7", words(100, 0, 3, 16, 17, 2047, 2067))
SCAN = ("A,1,10", spectrum())
ABORTED = spectrum(np.zeros(2151), {0: 200, 1: -18})


def dark_steps(reply, status=(100, 0)):
    return [control("IC,2,3,1", status), ("A,1,25", reply), control("IC,2,3,0", status)]


def test_reference_and_leaf():
    leaf = DARK + 0.25 * (LIGHT - DARK)
    leaf[:651] += 7  # the dark level has risen, and the masked pixels with it
    script = [OPTIMISE, *dark_steps(spectrum(DARK)), SCAN, ("A,1,10", spectrum(leaf, {22: 1809}))]
    with playing(start_up() + script) as driver:
        assert driver.connect() == Instrument(18343, 3.0, (1000, 1830))
        assert driver.optimise() == Settings(3, (16, 17), (2047, 2067))
        dark, white, target = driver.dark(), driver.acquire(), driver.acquire()
    assert target.settings.integration_ms == 136
    np.testing.assert_allclose(reflectance(target, white, dark), 0.25, atol=1e-6)


def test_bytes_of_a_real_reply():
    real = bytearray(spectrum())
    real[:12] = bytes.fromhex("00000064 00000000 0000000a")
    real[256:260] = bytes.fromhex("44df1cc4")
    with playing([*start_up(), ("A,1,10", bytes(real))]) as driver:
        assert driver.acquire().counts[0] == pytest.approx(1784.9, abs=0.01)


@pytest.mark.parametrize(
    "greeting",
    [b"", b"hi", b"Trigger happy\r\n\0" * 300, [0.3, GREETING], [GREETING[:9], 0.4, GREETING[9:]]],
    ids=["none", "short", "long", "late", "paused"],
)
def test_any_greeting(greeting):
    with playing([*start_up(greeting), SCAN], command=1.5) as driver:
        assert driver.acquire().drift == 1802
        assert [driver.wait(0), driver.wait(0)] == [Event.CONNECTED, Event.TIMEOUT]


@pytest.mark.parametrize(
    ("flash", "expected"),
    [
        ({}, (None, (1000, 1800), ("VEndingWavelength", "S1EndingWavelength", "VDarkCurrentCorrection"))),
        (
            {"S1StartingWavelength": 976, "S2StartingWavelength": 1831, "VDarkCurrentCorrection": 0},
            (None, (975, 1830), ()),
        ),
    ],
)
def test_missing_flash_parameters(flash, expected):
    with playing(start_up(flash=flash)) as driver:
        unit = driver.connect()
    assert (unit.serial, unit.splices, unit.assumed) == expected


def test_other_instruments_are_refused_by_name():
    with playing([(None, GREETING), ("V", param("v", 3.0, 1))]) as driver:
        with pytest.raises(DriverError, match="type 1, not a full-range"):
            driver.connect()
        assert not driver.connected


@pytest.mark.parametrize(
    ("word", "saturated", "alarms"),
    [
        (20, ("VNIR",), ()),
        (36, ("SWIR1",), ()),
        (52, ("SWIR2",), ()),
        (32, (), ("SWIR1",)),
        (48, (), ("SWIR2",)),
    ],
)
def test_flags(word, saturated, alarms):
    with playing([*start_up(), ("A,1,10", spectrum(changes={word: 2 if alarms else 1}))]) as driver:
        scan = driver.acquire()
    assert (scan.saturated, scan.cooler_alarms) == (saturated, alarms)


def test_old_firmware_has_no_header():
    clipped = LIGHT.copy()
    clipped[2000] = 50061
    replies = [("A,1,10", struct.pack(">2i2151f", 100, 0, *counts)) for counts in (LIGHT, clipped)]
    assert len(replies[0][1]) == 8612
    with playing([*start_up(firmware=1.2), OPTIMISE, *replies, SCAN]) as driver:
        with pytest.raises(DriverError, match="optimise first"):
            driver.acquire()
        settings, scan = driver.optimise(), driver.acquire()
        assert (scan.settings, scan.drift, scan.saturated) == (settings, 0, ())
        np.testing.assert_array_equal(scan.counts, LIGHT.astype("f4"))
        assert driver.acquire().saturated == ("SWIR2",)
        with pytest.raises(ConnectionLost, match="header"):
            driver.acquire()


@pytest.mark.parametrize("status", [(100, 0), (900, -19)], ids=["pretends", "refuses"])
def test_without_a_shutter_it_asks_for_the_cap(status):
    script = dark_steps(spectrum(LIGHT, {21: 1}), status) + dark_steps(spectrum(DARK, {21: 0}), status)
    with playing(start_up() + script) as driver:
        with pytest.raises(CapNeeded, match="cap the fibre"):
            driver.dark()
        assert driver.dark().counts[200] == 1780


def test_shutter_reopens_after_a_failed_dark():
    with playing([*start_up(), *dark_steps(spectrum(changes={0: 200, 1: -10})), SCAN]) as driver:
        with pytest.raises(CommandFailed, match="VNIR time-out"):
            driver.dark()
        assert driver.acquire().session == 1


def test_stuck_shutter_is_a_failure():
    script = [*dark_steps(spectrum(DARK))[:2], control("IC,2,3,0", (900, -1))]
    with playing(start_up() + script) as driver, pytest.raises(ConnectionLost, match="shutter"):
        driver.dark()


@pytest.mark.parametrize("status", [(800, -16), (100, 0)])
def test_failed_optimisation(status):
    script = [("OPT,7", words(*status, -1, -1, -1, -1, -1)), ("OPT,7", words(100, 0, -1, 16, 16, 2048, 2048))]
    with playing(start_up() + script) as driver:
        with pytest.raises(DriverError, match="lamp is on"):
            driver.optimise()
        assert driver.optimise().integration_ms == 8.5


def test_settings_by_hand():
    commands = ["IC,2,0,-1", "IC,0,1,500", "IC,0,2,2048", "IC,1,1,600", "IC,1,2,2050"]
    with playing(start_up() + [control(command) for command in commands]) as driver:
        driver.apply(Settings(-1, (500, 600), (2048, 2050)))
        with pytest.raises(DriverError, match="0 to 4096"):
            driver.apply(Settings(16, (500, 600), (2048, 2050)))
        with pytest.raises(DriverError, match="1 to 32767"):
            driver.acquire(0)


@pytest.mark.parametrize("press", [b"Trigger", b"Trigger\r\n", b"Trigger\0"])
@pytest.mark.parametrize("before", [True, False])
def test_trigger_beside_a_reply(press, before):
    reply = press + spectrum() if before else spectrum() + press
    with playing([*start_up(), ("A,1,10", reply), SCAN, control("IC,2,4,0")]) as driver:
        np.testing.assert_array_equal(driver.acquire().counts, LIGHT.astype("f4"))
        assert [driver.wait(10), driver.wait(10)] == [Event.CONNECTED, Event.TRIGGER]
        np.testing.assert_array_equal(driver.acquire().counts, LIGHT.astype("f4"))
        assert driver.wait(0) == Event.TIMEOUT


@pytest.mark.parametrize(
    "failure",
    [
        [HANG_UP],
        [spectrum()[:5000], HANG_UP],
        [spectrum()[:-1]],
        [spectrum()[:4000] + b"Trigger\n" + spectrum()[4000:]],
        [spectrum(LIGHT * np.nan)],
        [spectrum(changes={16: 136})],
        [spectrum(changes={0: 300, 1: -1})],
    ],
    ids=["closed", "cut", "stalled", "interleaved", "not numbers", "bad settings", "uncalibrated"],
)
def test_broken_scan_is_never_used_and_voids_the_reference(failure):
    first = [*start_up(), *dark_steps(spectrum(DARK)), SCAN, ("A,1,10", *failure)]
    with playing(first, [*start_up(), SCAN], command=1.5) as driver:
        dark, white = driver.dark(), driver.acquire()
        with pytest.raises(DriverError):
            driver.acquire()
        assert not driver.connected
        assert [driver.wait(10) for _ in range(3)] == [Event.CONNECTED, Event.LOST, Event.CONNECTED]
        with pytest.raises(DriverError, match="new reference"):
            reflectance(driver.acquire(), white, dark)


def test_unasked_record_is_not_taken_for_the_next_leaf():
    with playing([*start_up(), ("A,1,10", spectrum() + spectrum()[:300])]) as driver:
        driver.acquire()
        with pytest.raises(ConnectionLost, match="nothing asked for"):
            driver.acquire()


@pytest.mark.parametrize(
    ("replies", "session"),
    [
        ([ABORTED, param("ABORT")], 1),
        ([param("ABORT") + ABORTED], 1),
        ([spectrum(DARK), b"Trigger", param("ABORT")], 1),
        ([param("ABORT")], 2),
        ([param("ABORT"), 1.5, spectrum(DARK)], 2),
    ],
    ids=["record first", "record last", "finished anyway", "no record", "late record"],
)
def test_abort_in_any_order(replies, session):
    script = [*start_up(), ("A,1,10", lambda: driver.abort()), ("ABORT", *replies)]
    scripts = [[*script, SCAN]] if session == 1 else [script, [*start_up(), SCAN]]
    with playing(*scripts) as driver:
        with pytest.raises(Aborted):
            driver.acquire()
        scan = driver.acquire()
    assert (scan.session, scan.counts[-1]) == (session, 30000)


def test_time_out_follows_the_integration_time():
    assert Timeouts(command=1).scan(Settings(3, (16, 16), (0, 0)), 1) < 2.8
    slow = ("OPT,7", words(100, 0, 8, 16, 17, 2047, 2067))  # 4352 ms
    with playing([*start_up(), slow, ("A,1,1", 2.8, spectrum())], command=1) as driver:
        driver.optimise()
        assert driver.acquire(1).samples == 1


def test_keeps_within_a_stated_idle_time_out():
    script = [*start_up(flash=FLASH | {"ConnectionIdleTimeout": 1}), ("V", param("v", 3, 13) + b"Trigger")]
    with playing(script) as driver:
        assert [driver.wait(10), driver.wait(10)] == [Event.CONNECTED, Event.TRIGGER]


def test_learns_an_unstated_idle_time_out():
    second = [*start_up(), ("V", param("v", 3, 13) + b"Trigger")]
    with playing([*start_up(), (None, 1.0, HANG_UP)], second) as driver:
        events = [driver.wait(10) for _ in range(4)]
    assert events == [Event.CONNECTED, Event.LOST, Event.CONNECTED, Event.TRIGGER]


def test_silent_instrument_is_noticed_while_idle():
    with playing([*start_up(), ("V",)], command=1.0, keepalive=0.1) as driver:
        assert [driver.wait(10), driver.wait(10)] == [Event.CONNECTED, Event.LOST]
        assert driver.problem.startswith("Lost the FieldSpec at 127.0.0.1")


def test_absent_instrument_is_waited_for():
    with FieldSpec("127.0.0.1", free_port(), Timeouts(retry=0.01)) as driver:
        assert driver.wait(0.05) == Event.TIMEOUT
        assert "Cannot reach" in driver.problem
        with pytest.raises(ConnectionLost, match="power, cable and address"):
            driver.acquire()


def test_wait_sleeps_until_woken():
    with playing(start_up()) as driver:
        assert driver.wait() == Event.CONNECTED
        driver.wake()
        assert driver.wait() == Event.WOKEN
        threading.Timer(0.5, driver.wake).start()
        before = time.thread_time()
        assert driver.wait() == Event.WOKEN
        assert time.thread_time() - before < 0.05  # spinning would use the whole half second
