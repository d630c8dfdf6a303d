"""Files that earlier versions wrote. Every later version must open them, so never change or remake one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from fielddaemon.demo import LEAVES
from fielddaemon.station import messages
from fielddaemon.station.journal import schema
from fielddaemon.tables import read_spectra
from fielddaemon_models.runtime.info import FORMAT_VERSION
from tests.app.station.rig import export, table, write_config
from tests.support import succeeds

HERE = Path(__file__).parent
JOURNALS = [HERE / f"journal-{version}.sqlite" for version in range(1, schema.FORMAT_VERSION + 1)]
MODELS = [HERE / f"model-{version}.onnx" for version in range(1, FORMAT_VERSION + 1)]


@pytest.fixture(params=JOURNALS, ids=lambda path: path.name)
def published(request, tmp_path):
    """Puts a copy of the journal in tmp_path, and gives its messages by topic."""
    shutil.copy(request.param, tmp_path / schema.FILE_NAME)
    return json.loads(request.param.with_suffix(".json").read_text())


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.name)
def test_a_kept_model_predicts_what_it_did(model):
    then, now = table(model.with_suffix(".csv").read_text()), table(succeeds("predict", model, LEAVES).stdout)
    for column in "pred_n_pct", "pred_n_pct_low", "pred_n_pct_high":
        assert [float(row[column]) for row in now[:5]] == pytest.approx([float(row[column]) for row in then], abs=1e-6)
    assert json.loads(succeeds("inspect", model, "--json").stdout)["target"] == "n_pct"


def test_the_newest_kept_journal_has_every_kind_of_entry():
    with closing(sqlite3.connect(f"{JOURNALS[-1].as_uri()}?immutable=1", uri=True)) as journal:
        kinds = {kind for (kind,) in journal.execute("SELECT kind FROM entry")}
    events = {*messages.SampleEvent.__subclasses__(), *messages.EventRecord.__subclasses__()} - {messages.SampleEvent}
    assert kinds == {"reference", "measurement", "panel", "estimate"} | {
        event.model_fields["event"].default for event in events
    }


def test_a_kept_journal_gives_back_its_leaves(tmp_path, published):
    config, leaves = write_config(tmp_path, 1, state_dir="."), read_spectra([LEAVES]).reflectance
    rows = export(config)
    assert [(row["sample_id"], row["plot"]) for row in rows] == [
        ("tob001", "north"),
        ("tob003", "east"),
        ("tob005", ""),
    ]
    assert (rows[0]["meter_value"], rows[0]["notes"]) == ("41.5", "torn edge, 叶")
    spectra = [[float(row[str(nm)]) for nm in range(350, 2501)] for row in rows]
    assert np.abs(spectra - 0.98 * np.array([(leaves[0] + leaves[1]) / 2, leaves[2], leaves[4]])).max() < 1e-4
    assert [row["sample_id"] for row in export(config, "--estimates")] == ["noon"]


def test_a_station_carries_on_from_a_kept_journal(published, bench, broker, subscribe):
    broker.start()
    results, events = subscribe("result"), subscribe("event")
    bench.start(broker_port=broker.port)
    assert [results.next() for _ in published["result"][2:]] == published["result"][2:]
    assert [events.next() for _ in published["event"]] == published["event"]
    assert bench("operator", name="night shift", id="kept").repeat
    assert ((result := bench.measure())["seq"], result["operator"]) == (len(published["result"]) + 1, "night shift")
