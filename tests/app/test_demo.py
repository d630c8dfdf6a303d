import csv
import gzip
import json
import re
import subprocess

import numpy as np

from tests.app.station.browser import phone, tap
from tests.app.station.rig import listening, until
from tests.support import COMMAND, DATASETS, free_port, succeeds


def test_the_demo_predicts_unseen_leaves_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = succeeds("demo", cwd=tmp_path)
    with gzip.open(DATASETS / "tobacco_leaf_nitrogen.csv.gz", "rt") as file:
        truth = {row["sample_id"]: float(row["n_pct"]) for row in csv.DictReader(file)}
    rows = re.findall(r"^(tob\d+) +([\d.]+) +([\d.]+) ", done.stdout, re.MULTILINE)
    laboratory, predicted = np.array([row[1:] for row in rows], dtype=float).T
    assert len(rows) >= 10
    assert laboratory.tolist() == [round(truth[row[0]], 2) for row in rows]
    assert np.sqrt(np.mean((predicted - laboratory) ** 2)) < 0.75 * laboratory.std()
    assert json.loads(done.stdout.splitlines()[-1])["station"] == "demo"
    assert "The clip looks empty" in done.stdout
    assert "Meacham-Hensold" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(tmp_path.glob("fielddaemon*"))


def test_demo_serve_puts_in_the_clip_what_each_step_needs():
    port = free_port()
    with subprocess.Popen([*COMMAND, "demo", "--serve", "--port", str(port)], stdout=subprocess.DEVNULL) as demo:
        try:
            until(lambda: listening(port))
            with phone() as page:
                page.goto(f"http://127.0.0.1:{port}/")
                for verdict in "good for", ": tob001", ": tob012", "Rejected: tob023", "Accepted: tob023":
                    tap(page, "#step", verdict)
                tap(page, "#check", "the reference holds")
        finally:
            demo.terminate()
    assert demo.returncode == 0
