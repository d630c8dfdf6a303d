"""Makes the kept files of a new format: `python -m tests.formats.make`. It never replaces one that is kept.

The leaves are the demo's, whose authors are credited in fielddaemon/demo/CREDIT.md.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from fielddaemon.demo import LEAVES
from fielddaemon.station.journal import schema
from fielddaemon.station.journal.rows import RowChange
from fielddaemon.tables import read_spectra
from fielddaemon_drivers.simulator import Conditions, Leaves, Simulator
from tests.app.station.rig import Bench, until
from tests.support import succeeds

HERE = Path(__file__).parent
MODEL = HERE / "model-1.onnx"


def make_model(path):
    """Beside it goes what it predicts for the first leaves."""
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "model.onnx")
        succeeds("train", LEAVES, "--target", "n_pct", "--unit", "%", "--recipe", "spa-kelm", "-o", made)
        shutil.copy(made, path)
    path.with_suffix(".csv").write_text("".join(succeeds("predict", path, LEAVES).stdout.splitlines(True)[:6]))


def make_journal(path, folder):
    """One of every kind of entry, and something in every table."""
    leaves = read_spectra([LEAVES])
    (folder / "list.csv").write_text("sample_id,plot\ntob001,north\ntob002,south\ntob003,east\ntob004,west\n")
    (folder / "panel.txt").write_text("350 0.98\n2500 0.98\n")
    rows = (f"{n},{10 + n % 17},{n * 37 % 400},{(10 + n % 17) / 10 + n * 37 % 400 / 200}\n" for n in range(60))
    (folder / "weather.csv").write_text("".join(["day,air_c,sun_w_m2,et_mm\n", *rows]))
    succeeds("train", "weather.csv", "--target", "et_mm", "--factors", "air_c,sun_w_m2", "-o", "et.onnx", cwd=folder)
    (folder / "in").mkdir()
    more = '[measuring]\nsample_list = "list.csv"\npanel_file = "panel.txt"\npositions = 2\n'
    more += '[folder]\npath = "in"\nsettle_seconds = 0.1\n[factors]\n'
    stage = Leaves(leaves.ids, leaves.wavelengths, leaves.reflectance)
    with Simulator(stage, conditions=Conditions(noise=0)) as simulator, closing(Bench(folder, simulator)) as bench:

        def do(command, **arguments):
            assert (reply := bench(command, **arguments)).ok, reply.text

        bench.start(more, models=[MODEL, "et.onnx"])
        assert not bench("reference").ok  # on a leaf
        bench.reference()
        do("operator", name="night shift", id="kept")
        bench.measure("empty")
        bench.measure(leaf="tob001")
        bench.measure(leaf="tob002")
        do("meter", value=41.5)
        do("meter", value=14.5)
        do("undo", meter=True)
        do("note", text="torn edge, 叶")
        do("undo", last=True)
        do("redo")
        bench.measure(leaf="tob002")
        do("undo")
        bench.measure(leaf="tob003")
        do("relabel", sample_id="tob003")
        simulator.show("panel")
        do("check")
        do("estimate", factors={"air_c": 20.0, "sun_w_m2": 200.0}, sample_id="noon")
        bands = "".join(
            f"{nm:g}\t{100 * r:.3f}\n" for nm, r in zip(leaves.wavelengths, leaves.reflectance[4], strict=True)
        )
        (folder / "in/tob005.sed").write_text(f"Version: 2.3\nInstrument: none\nData:\nWvl\tReflect. %\n{bands}")
        until(lambda: bench.status.results == 7)
        bench.station.journal.mark_delivered("result", 2)
        simulator.conditions.light = 0.7
        bench.reference().measure(leaf="tob006")
        simulator.conditions.light = 1
        bench.reference()  # which discredits the dim one
        do("undo")
        messages = {topic: bench.station.journal.after(topic, 0, 99) for topic in ("result", "event")}
    shutil.copy(folder / schema.FILE_NAME, path)
    _forget_folder(path, folder)
    published = {topic: [json.loads(entry.message) for entry in entries] for topic, entries in messages.items()}
    path.with_suffix(".json").write_text(json.dumps(published, indent=1) + "\n")


def _forget_folder(path, folder):
    """The journal remembers where its files lay, which says nothing about the format."""
    with closing(sqlite3.connect(path, isolation_level=None)) as journal:
        for *texts, _ in journal.execute("SELECT * FROM memory").fetchall():
            journal.execute("DELETE FROM memory WHERE name = ?", texts[:1])
            RowChange("memory", [text.replace(str(folder), "/station") for text in texts]).write(journal)
        journal.execute("VACUUM")


if __name__ == "__main__":
    from fielddaemon_models.runtime.info import FORMAT_VERSION

    if not (model := HERE / f"model-{FORMAT_VERSION}.onnx").exists():
        make_model(model)
    if not (journal := HERE / f"journal-{schema.FORMAT_VERSION}.sqlite").exists():
        with tempfile.TemporaryDirectory() as scratch:
            make_journal(journal, Path(scratch))
