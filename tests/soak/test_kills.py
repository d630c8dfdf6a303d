"""Pulling the plug."""

import itertools
import random
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import pytest

from fielddaemon.errors import UserError
from tests.app.station.rig import PATIENCE_S, StationProcess, until, write_config
from tests.soak.promise import SEED, check_delivery, check_journal, confirmed, length


def test_kills_at_random_moments_lose_nothing(tmp_path, simulator, broker, subscribe, run_station, tobacco):
    broker.start()
    subscriber, chance, numbers = subscribe("result"), random.Random(SEED), itertools.count()
    config = write_config(tmp_path, simulator.port, broker.port)
    kills, told, start_up_s = length(12, 1000), [], 0.5
    for kill in range(kills):
        began, station = time.monotonic(), StationProcess(config)
        try:
            if kill % 5 == 0:  # late in start-up, when the journal is being made or recovered
                time.sleep(start_up_s * chance.uniform(0.6, 1))
            else:
                station.ready()
                start_up_s = time.monotonic() - began
                if kill % 5 > 1:  # or else the reference is at risk too
                    told.append(confirmed(station.reference(simulator), simulator, next(numbers)))
                threading.Timer(chance.uniform(0, 0.08), station.process.kill).start()
                with suppress(UserError):
                    if kill % 5 == 1:
                        station.reference(simulator)
                    for number in itertools.islice(numbers, 1000):
                        told.append(confirmed(station, simulator, number))
                station.process.wait(PATIENCE_S)
        finally:
            station.kill()
        assert station.process.returncode == -signal.SIGKILL, station.log.read_text()

    station = run_station(config)
    results = check_journal(tmp_path / "state", told, tobacco)
    repeats = check_delivery(subscriber, results)
    until(lambda: not any(station.status()["broker"]["unsent"].values()))
    assert "Traceback" not in station.log.read_text()
    print(f"{kills} kills: {len(told)} confirmed, {len(results)} journalled and delivered, {repeats} repeats")


def test_a_measurement_is_synced_before_anyone_hears_of_it(tmp_path, simulator, broker, run_station, cleanup):
    """A kill leaves the kernel's cache alone, so only the system calls show what a power cut would do."""
    if subprocess.run(["strace", "true"], capture_output=True).returncode:
        pytest.skip("this system does not allow tracing")
    broker.start()
    trace = tmp_path / "trace"
    strace = ["strace", "-f", "--seccomp-bpf", "-y", "-s", "5000", "-o", trace]
    calls = "trace=pwrite64,fsync,fdatasync,sendto,connect"
    station = run_station(write_config(tmp_path, simulator.port, broker.port), [*strace, "-e", calls])
    (traced,) = psutil.Process(station.process.pid).children()
    cleanup.callback(lambda: traced.is_running() and traced.kill())
    station.reference(simulator)
    ids = [confirmed(station, simulator, number)["id"] for number in range(5)]
    until(lambda: station.status()["unsent"] == 0)
    traced.terminate()
    station.process.wait(PATIENCE_S)

    lines = trace.read_text().splitlines()
    for result_id in ids:
        written = next(n for n, line in enumerate(lines) if "sqlite-wal>" in line and result_id in line)
        heard = [n for n, line in enumerate(lines) if " sendto(" in line and result_id in line]
        assert len(heard) >= 2  # by the operator and by the broker
        writer = lines[written].split()[0]
        answered = next(n for n in heard if "fielddaemon/cart-1" not in lines[n])
        for file, end in ("wal", heard[0]), ("spare", answered):
            own = [line for line in lines[written:end] if re.match(rf"{writer} .*(pwrite64|sync)\b", line)]
            last = max(n for n, line in enumerate(own) if f"sqlite-{file}>" in line)
            assert re.search(r"sync\(", own[last])
            assert re.search(r"\) += 0$", own[last + ("unfinished" in own[last])])
    # Nothing phones home.
    dialled = {port for line in lines for port in re.findall(r" connect\(.*sin6?_port=htons\((\d+)\)", line)}
    assert dialled == {str(simulator.port), str(broker.port)}
