"""One file with several values, through the settings, `load`, `unload`, `doctor` and the export."""

import numpy as np
import pytest

from fielddaemon.errors import UserError
from fielddaemon.station.models.registry import ModelRegistry, open_models
from fielddaemon.station.models.runner import ModelRunner
from fielddaemon.station.procedure.readings import Curve
from fielddaemon_models.graph.draft import Draft
from fielddaemon_models.graph.outputs import gated
from fielddaemon_models.runtime import ModelFile, names
from fielddaemon_models.runtime.info import ModelInfo, SelfTest
from tests.app.station.rig import export, write_config
from tests.support import cli

NM = [550.0, 800.0, 2600.0]


def made(gain=100.0, **values):
    """Each value is `gain` times the reflectance at one wavelength, and is given as (nm, half-width)."""
    draft = Draft(NM)
    for name, (nm, half) in values.items():
        column = NM.index(nm)
        value = gain * draft.input[:, [column]]
        info = ModelInfo(
            name=name,
            target=name,
            unit="",
            wavelengths=NM,
            reads=[(column, column + 1)],
            has_interval=bool(half),
            widest_useful=10,
            self_test=SelfTest(inputs=[0.5], outputs=[gain / 2], tolerance=1e-9),
        )
        ends = value - (half or np.nan), value + (half or np.nan)
        draft.add(info, gated(value, *ends, distance=0 * value, excess=0 * value, least=0))
    return draft.file()


@pytest.fixture
def traits(tmp_path):
    path = tmp_path / "traits.onnx"
    path.write_bytes(made(spad=(550, 1), wide=(800, 20), bare=(800, None), far=(2600, 1)))
    return path


def loaded(bench):
    return [model.name for model in bench.status.models]


def test_each_value_stands_alone_and_minor_flags_leave_the_tone(bench, traits, tobacco):
    reply = bench.start(models=["traits.onnx"])("measure")
    result = reply.message
    assert reply.tone == "accepted"
    assert result["pred_spad"] == pytest.approx(100 * tobacco.reflectance[0, 200], rel=0.01)
    assert result["pred_bare"] == result["pred_wide"] == pytest.approx(100 * tobacco.reflectance[0, 450], rel=0.01)
    assert not {"pred_bare_low", "pred_bare_high", "pred_far"} & result.keys()
    assert (result["flags_wide"], result["flags_far"]) == ("wide_interval", "not_covered")
    assert [model.name for model in bench.status.models if model.problem] == ["far"]
    for name in "spad", "bare":
        assert bench("unload", name=name).ok
    assert bench("measure").tone == "doubtful"
    bench("unload", name="wide")
    assert bench("measure").tone == "withheld"

    bench.close()
    again = export(bench.config, "--model", f"{traits}:bare")
    assert [bool(row["pred_bare"]) for row in again] == [True] * 3
    assert float(again[0]["pred_bare"]) == pytest.approx(result["pred_bare"])


def test_a_file_is_opened_and_run_once(traits, monkeypatch):
    models = open_models([f"{traits}:spad", f"{traits}:bare"])
    session, runs = models[0].file.session, []
    run = session.run
    monkeypatch.setattr(session, "run", lambda *arguments: runs.append(1) or run(*arguments))
    fields = ModelRunner(models.copy, False).predict([Curve(np.array(NM[:2]), np.array([0.1, 0.4]))], None).fields
    assert (fields["pred_spad"], fields["pred_bare"], len(runs)) == (10, 40, 1)


def test_single_names_are_loaded_and_unloaded_across_restarts(bench, traits):
    (other := bench.folder / "other.onnx").write_bytes(made(200, spad=(550, 1), bare=(800, None), more=(800, 1)))
    bench.start(models=[traits])
    assert bench("load", path=f"{other}:bare").ok
    assert "choose from spad, bare, more" in bench("load", path=f"{other}:less").text
    bench("unload", name="far")
    assert loaded(bench.start(models=[traits])) == ["spad", "wide", "bare"]
    result = bench.measure()
    assert result["pred_bare"] == pytest.approx(2 * result["pred_wide"])
    assert result["model_spad"] == result["model_wide"] != result["model_bare"]
    assert "spad, bare, more" in bench("load", path=str(other)).text
    other.unlink()
    assert loaded(bench.start(models=[traits])) == ["spad", "wide", "bare", "more"]


def test_a_replacement_outlasts_a_restart_and_a_newer_starter_and_is_taken_back(tmp_path, journal, traits, monkeypatch):
    monkeypatch.setattr(names, "STARTER_FILE", traits)

    def start():
        return ModelRegistry(["starter"], tmp_path, journal)

    def gain(model):
        return model.predict(np.ones((1, 3)), np.array(NM)).value[0]

    for each in 2, 3:
        start().replace("spad", made(each, spad=(550, 1)))
    traits.write_bytes(made(50, spad=(550, 1), wide=(800, 1)))
    assert list(map(gain, [*start().loaded, ModelFile(start().original("spad")).named("spad")])) == [3, 50, 50]
    assert gain(start().take_back("spad")) == gain(start().named("spad")) == 2
    assert gain(start().take_back("spad")) == gain(start().named("spad")) == 50
    with pytest.raises(UserError, match="nothing to take back"):
        start().take_back("spad")


@pytest.mark.parametrize("half", [1, None])
def test_a_model_without_validation_is_judged_against_the_meter(bench, half):
    (bench.folder / "m.onnx").write_bytes(made(spad=(800, half), other=(550, 1)))
    bench.start(models=["m.onnx"])
    for error in 0.2, 25:
        for _ in range(5):
            assert bench("meter", value=bench.measure()["pred_spad"] - error).ok
        assert [(each.model, each.agrees) for each in bench.status.agreement] == [("spad", error < 1)]


def test_doctor_names_each_value(tmp_path, simulator, traits):
    said = cli("doctor", "--config", write_config(tmp_path, simulator.port, models=[traits])).stdout
    assert said.count("passed its self-test") == 3
    assert "The model far needs 2600 nm" in said


def test_built_in_names_serve_in_the_settings_in_ctl_and_in_the_export(tmp_path, simulator, run_station):
    config = write_config(tmp_path, simulator.port, models=["starter", "indices:ndvi"])
    station = run_station(config).reference(simulator)
    assert cli("ctl", "--config", config, "load", "indices:pri").returncode == 0
    result = station.ask("measure")["message"]
    assert {"pred_spad_low", "pred_lma_g_m2", "pred_ndvi", "pred_pri"} <= result.keys()
    (row,) = export(config, "--model", "starter:spad", "--model", "indices")
    for column in "pred_spad", "pred_ndvi", "pred_pri":
        assert float(row[column]) == pytest.approx(result[column], rel=1e-4)
    assert 700 < float(row["pred_rep"]) < 730
