"""`simulate` and `scene` as real processes."""

import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from fielddaemon_drivers.errors import ConnectionLost, DriverError
from fielddaemon_drivers.fieldspec import Event, FieldSpec, reflectance
from fielddaemon_drivers.simulator import send_control
from tests.support import COMMAND, free_port, refusal, succeeds

# An independent client. Its constructor dials at once, so it is always given our address.
PEER = """
import json, sys
from asdcontroller.asd_controller import ASDController
from asdcontroller.asd_types import ITimeEnum

client = ASDController(ip="127.0.0.1", port=int(sys.argv[1]))
client.restore()
client.optimize()
white, leaf = client.acquire(5), client.acquire(5)
client.set_itime(ITimeEnum(2))
client.set_gain1(1032)
client.set_gain2(2064)
print(json.dumps([list(scan.spec_buffer) for scan in (white, leaf, client.acquire(1))]))
"""


@contextmanager
def simulating(*options):
    command = [*COMMAND, "simulate", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        finally:
            process.terminate()
        assert (process.wait(20), process.stderr.read()) == (0, "")


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "leaves.csv"
    path.write_text("sample_id,400,700,1000\nfirst,0.1,0.2,0.4\nsecond,0.1,0.3,0.5\nthird,0.1,0.15,0.6\n")
    return path


def test_replay_and_steer(table):
    with simulating("--replay", table, "--noise", 0) as port, FieldSpec("127.0.0.1", port) as driver:
        driver.optimise()
        dark, white = driver.dark(), driver.acquire()

        def at_700():
            return pytest.approx(reflectance(driver.acquire(), white, dark)[350], abs=1e-6)

        assert [at_700(), at_700()] == [0.2, 0.3]
        state = json.loads(succeeds("scene", "--port", port, "leaf", "first").stdout)
        assert (state["scene"], state["last_leaf"], state["next_leaf"]) == ("leaf", "second", "third")
        assert at_700() == 0.2
        succeeds("scene", "--port", port, "set", "light_drift", "-0.5")
        assert [at_700(), at_700()] == [0.2, 0.1]
        send_control(port, ["trigger"])
        assert [driver.wait(10), driver.wait(10)] == [Event.CONNECTED, Event.TRIGGER]
        send_control(port, ["fault", "cut"])
        with pytest.raises(ConnectionLost):
            driver.acquire()

        assert "no leaf 'fourth'" in refusal("scene", "--port", port, "leaf", "fourth")
        for words, cause in [
            ("sofa", "name a scene"),
            ("set noise nan", "out of range"),
            ("set noise loud", "give a number"),
            ("set colour 1", "no condition"),
            ("fault split 0", "out of range"),
            ("trigger", "dead"),
        ]:
            with pytest.raises(DriverError, match=cause):
                send_control(port, words.split())


def test_asdcontroller_drives_it(table):
    with simulating("--replay", table, "--noise", 0) as port:
        done = subprocess.run([sys.executable, "-c", PEER, str(port)], capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    white, leaf, dimmed = np.array(json.loads(done.stdout.splitlines()[-1]))
    np.testing.assert_allclose((leaf / white)[651:], 0.4, atol=1e-6)
    np.testing.assert_allclose((dimmed / white)[[1000, 2000]], [0.5 / 2, 0.5 / 4], atol=1e-6)


def test_packaged_leaves_are_the_default():
    with simulating() as port:
        assert send_control(port, [])["next_leaf"].startswith("tob")


def test_refusals(table):
    assert "No simulator answers" in refusal("scene", "--port", free_port(), "panel")
    assert "noise is out of range" in refusal("simulate", "--port", 0, "--noise", -1)
    assert "absent.csv" in refusal("simulate", "--port", 0, "--replay", table.with_name("absent.csv"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another" in refusal("simulate", "--port", taken.getsockname()[1], "--replay", table)


def test_capture_shows_the_bytes_of_the_simulated_meter(tmp_path):
    port = tmp_path / "meter"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "simulate-meter", port], **pipes) as meter:
        meter.stderr.readline()
        with subprocess.Popen([*COMMAND, "capture", port], **pipes) as capture:
            capture.stderr.readline()
            print("SPAD 42.5", file=meter.stdin, flush=True)
            shown = capture.stdout.readline()
            meter.stdin.close()
            assert "plug it in again" in capture.stderr.read()
    assert shown.endswith("'SPAD 42.5\\r\\n'\n")
    assert not port.is_symlink()
