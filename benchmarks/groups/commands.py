"""Every command and the page, on a small input and on one ten times as large.

In the group `scaling`, the peer is the same command on the small input: 1× is flat, and 0.1× is in proportion.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import COMMAND, Row, timed_command
from benchmarks.stations import Rig, default_model, running_station

SMALL, LARGE = 1000, 10_000


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = default_model(folder)
        with running_station(folder, model) as rig:
            small, large = (_times(rig, folder, model, count) for count in (SMALL, LARGE))
    for name, (seconds, cpu_s) in large.items():
        note = f"processor time {cpu_s:.3g} and {small[name][1]:.3g}" if cpu_s else ""
        yield Row("scaling", f"{name}, {LARGE:,} samples", seconds, f"{SMALL:,} samples", small[name][0], note)


def _run(*arguments: object, output: Path = Path(os.devnull)) -> None:
    with output.open("w") as table:
        done = subprocess.run([*COMMAND, *map(str, arguments)], stdout=table, stderr=subprocess.PIPE, text=True)
    assert not done.returncode, done.stderr


def _times(rig: Rig, folder: Path, model: Path, count: int) -> dict[str, tuple[float, float]]:
    """With that many samples in the journal, in the sample list and in the table."""
    listed, table, config = folder / "list.csv", folder / "table.csv", ("--config", rig.station.config)
    ids = [f"plot{count}-{number}" for number in range(count)]
    pd.DataFrame({"sample_id": ids, "spad": np.arange(count) % 30 + 30.5}).to_csv(listed, index=False)
    assert rig.station.ask("list", path=str(listed))["ok"]
    while (result := rig.measure())["seq"] < count:
        pass
    meter = folder / "meter.csv"
    pd.DataFrame({"sample_id": ids[:100], "spad": 42.5}).to_csv(meter, index=False)

    ctl = partial(_run, "ctl", *config)
    quick: dict[str, Callable[[], object]] = {
        "page": partial(rig.get, "/"),
        "page: state": rig.state,
        "page: spectrum": partial(rig.get, f"/spectrum?id={result['id']}"),
        "ctl status": partial(ctl, "status"),
        "ctl measure": partial(ctl, "measure"),
        "ctl meter": partial(ctl, "meter", 42.5),
        "ctl relabel": partial(ctl, "relabel", ids[-1]),
        "ctl next": partial(ctl, "next", ids[-2]),
        "ctl undo": partial(ctl, "undo"),
    }
    slow: dict[str, Callable[[], object]] = {
        "ctl list": partial(ctl, "list", listed),
        "ctl load": partial(ctl, "load", model),
        "ctl meter-file, 100 rows": partial(ctl, "meter-file", meter, "--value", "spad"),
        "doctor": partial(_run, "doctor", *config),
        "page: day.csv": partial(rig.get, "/day.csv?midnight=2000"),
        "export": partial(_run, "export", *config, output=table),
        "export --raw": partial(_run, "export", *config, "--raw"),
        "export --model": partial(_run, "export", *config, "--model", model),
        "export, a day without samples": partial(_run, "export", *config, "--date", "2000-01-01"),
        "convert": partial(_run, "convert", table),
        "predict": partial(_run, "predict", model, table),
    }
    return {name: timed_command(work, 7 if name in quick else 2) for name, work in (quick | slow).items()}
