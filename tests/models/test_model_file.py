"""The file's promises: it stands alone, says what the estimators said, and is refused if it is not sound."""

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon_models.errors import ModelError
from fielddaemon_models.recipes import Recipe
from fielddaemon_models.runtime import Model
from fielddaemon_models.runtime.info import FORMAT_KEY, sealed
from fielddaemon_models.training import train
from tests.models.leaves import rms, tobacco


@pytest.fixture(scope="module", params=["default", "spa-kelm"])
def training(request):
    return train(tobacco()[np.arange(131) % 4 > 0], Recipe.load(request.param), target="n_pct")


@pytest.fixture(scope="module")
def small_file():
    return train(tobacco()[np.arange(131) < 30], Recipe.load("plsr"), target="n_pct").file


def test_plain_onnxruntime_gives_what_the_estimators_gave(training):
    graph = onnx.load_from_string(training.file)
    onnx.checker.check_model(graph, full_check=True)
    assert (graph.ir_version, max(each.version for each in graph.opset_import)) == (8, 17)
    x = tobacco().x
    value, low, high, _ = onnxruntime.InferenceSession(training.file).run(None, {"reflectance": x})
    close = {"rtol": 0, "atol": 1e-6 * tobacco().y.std()}
    np.testing.assert_allclose([value, low, high], np.hstack(training.outputs(x)[:3]).T, **close)
    # Only a noisy or very strange spectrum gets another value than the recipe's own.
    assert np.isclose(value, training.predictor.chain.predict(x), **close).mean() > 0.95
    assert ((low < value) & (value < high)).all()


def test_a_model_too_large_to_prepare_at_load_gives_the_same_values(training, monkeypatch):
    monkeypatch.setattr("fielddaemon_models.runtime.model._LARGEST_PREPARED", 0)
    leaves = tobacco()
    value = Model(training.file).predict(leaves.x, leaves.wavelengths).value
    np.testing.assert_allclose(value, training.outputs.value(leaves.x)[:, 0], rtol=0, atol=1e-6 * leaves.y.std())


@pytest.mark.parametrize("grid", [np.arange(350.0, 2501, 2), np.arange(380.3, 2480, 1.4)])
def test_another_grid_is_resampled(training, grid):
    leaves, model = tobacco(), Model(training.file)
    moved = np.array([np.interp(grid, leaves.wavelengths, each) for each in leaves.x])
    shift = model.predict(moved, grid).value - model.predict(leaves.x, leaves.wavelengths).value
    assert rms(shift) < 0.15 * model.info.validation.rmse


@pytest.mark.parametrize(
    ("kept", "lacking"),
    [(np.r_[0:726], "from 1076 to 2450 nm"), (np.r_[0:1000, 1101:2151], "from 1350 to 1450 nm")],
)
def test_a_short_range_or_a_gap_is_refused_by_name(training, kept, lacking):
    with pytest.raises(ModelError, match=f"n_pct needs 400-2450 nm.*{lacking}"):
        Model(training.file).predict(tobacco().x[:, kept], tobacco().wavelengths[kept])


def test_a_missing_band_withholds_the_value_only_if_the_model_reads_it(training):
    x = np.tile(tobacco().x[1], (4, 1))
    x[1, 10], x[2, 900], x[3, 900] = np.nan, np.nan, np.inf
    result = Model(training.file).predict(x, tobacco().wavelengths)
    assert result.flags == [(), (), ("missing_values",), ("missing_values",)]
    assert result.value[1] == pytest.approx(result.value[0])
    assert np.isnan([result.value[2:], result.low[2:], result.high[2:]]).all()


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 7))
def test_any_flipped_bit_or_cut_is_refused(small_file, where, bit):
    damaged, place = bytearray(small_file), int(where * len(small_file))
    damaged[place] ^= 1 << bit
    for content in (bytes(damaged), small_file[:place]):
        with pytest.raises(ModelError):
            Model(content)


def test_foreign_and_newer_files_are_told_apart(small_file):
    graph = onnx.load_from_string(small_file)
    onnx.helper.set_model_props(graph, {FORMAT_KEY: "2"})
    with pytest.raises(ModelError, match=r"format 2.*upgrade"):
        Model(graph.SerializeToString())
    del graph.metadata_props[:]
    with pytest.raises(ModelError, match="not a fielddaemon model"):
        Model(graph.SerializeToString())


def test_a_graph_that_computes_something_else_fails_its_self_test(small_file):
    graph = onnx.load_from_string(small_file)
    next(node for node in graph.graph.node if node.op_type == "Add").op_type = "Sub"
    with pytest.raises(ModelError, match="self-test"):
        Model(sealed(graph.SerializeToString()))
