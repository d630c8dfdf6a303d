"""A season's measurements with no broker, and then the backlog."""

import signal
import statistics
import time
from typing import NamedTuple

import psutil

from fielddaemon.station.journal.disk import BYTES_PER_MEASUREMENT
from tests.app.station.rig import until, write_config
from tests.formats.make import MODEL
from tests.soak.promise import FULL, confirmed, length

MIB = 2**20
PARTS = 10


class Part(NamedTuple):
    mib: float
    files: int
    median_ms: float
    cpu_ms: float


def test_memory_files_and_latency_stay_flat_and_the_backlog_drains(tmp_path, simulator, broker, subscribe, run_station):
    each = length(150, 10_000)
    total = PARTS * each
    config = write_config(tmp_path, simulator.port, broker.port, [MODEL], spectrometer="reference_minutes = 1440")
    station = run_station(config).reference(simulator)
    process, ids = psutil.Process(station.process.pid), []

    def measure_a_part():
        times, cpu = [], sum(process.cpu_times()[:2])
        for _ in range(each):
            began = time.perf_counter()
            ids.append(confirmed(station, simulator, len(ids))["id"])
            times.append(time.perf_counter() - began)
        cpu = sum(process.cpu_times()[:2]) - cpu
        return Part(
            process.memory_info().rss / MIB, process.num_fds(), 1e3 * statistics.median(times), 1e3 * cpu / each
        )

    parts = [measure_a_part() for _ in range(PARTS)]
    assert station.status()["unsent"] == total

    process.send_signal(signal.SIGSTOP)  # until the subscriber is there
    broker.start()
    subscriber = subscribe("result")
    process.send_signal(signal.SIGCONT)
    draining_mib = []
    for seq, result_id in enumerate(ids, 1):
        assert ((message := subscriber.next())["seq"], message["id"]) == (seq, result_id)
        if seq == 1:
            began = time.monotonic()
        if seq % each == 0:
            draining_mib.append(process.memory_info().rss / MIB)
    results_s = time.monotonic() - began
    for left in range(total - each, -1, -each):
        until(lambda left=left: time.sleep(0.1) or station.status()["broker"]["unsent"]["spectrum"] <= left, 600)
        draining_mib.append(process.memory_info().rss / MIB)
    spectra_s = time.monotonic() - began - results_s
    connected = measure_a_part()
    station.stop()
    files = list(tmp_path.glob("state/journal.sqlite*"))
    size = sum(file.stat().st_size for file in files) / len(ids)
    for file in files:
        file.unlink()

    print(*(f"after {each * n:,}: {part}" for n, part in enumerate(parts, 1)), f"connected: {connected}", sep="\n")
    print(f"backlog: results {results_s:.0f} s, spectra {spectra_s:.0f} s, at most {max(draining_mib):.1f} MiB")
    print(f"{size:,.0f} bytes a measurement")
    settled = parts[2]  # by now, SQLite's cache is full
    assert max(*draining_mib, connected.mib, *(part.mib for part in parts)) < settled.mib + 3
    assert max(part.files for part in [*parts, connected]) <= settled.files + 3  # the broker's, and a closing ctl's
    assert size < BYTES_PER_MEASUREMENT
    if FULL:  # too few to time otherwise; and processor time, which other work on the machine disturbs least
        assert min(part.cpu_ms for part in parts[-3:]) < 1.25 * statistics.median(part.cpu_ms for part in parts[:3])
