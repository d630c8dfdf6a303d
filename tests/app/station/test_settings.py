from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon.errors import UserError
from fielddaemon.station.commands.table import parse_command
from fielddaemon.station.settings.file import read_state_dir
from fielddaemon.station.settings.station import load_settings

CLEAN = """station = "Größe-1"
state_dir = "state"
models = ["models/nitrogen.onnx"]

[spectrometer]
host = "127.0.0.1"
reference_minutes = 0.5
"""


def saved(folder, text, encoding="utf-8"):
    path = folder / "station.toml"
    path.write_bytes(text.encode(encoding))
    return path


def test_defaults_and_relative_paths(tmp_path):
    settings = load_settings(saved(tmp_path, CLEAN))
    assert settings.state_dir == tmp_path / "state"
    assert settings.models == [tmp_path / "models" / "nitrogen.onnx"]
    assert (settings.spectrometer.port, settings.spectrometer.warmup_minutes) == (8080, 15)
    assert settings.mqtt is None


def test_the_example_is_valid_and_dials_only_loopback():
    settings = load_settings(Path(__file__).parents[3] / "systemd" / "station.toml")
    assert settings.spectrometer.host == "127.0.0.1"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-16"),
        ("\ufeff" + CLEAN, "utf-16-be"),
        (CLEAN.replace('"models/nitrogen.onnx"', r"'models\nitrogen.onnx'"), "utf-8"),
        (CLEAN.replace("models/", "models\\\\"), "utf-8"),
    ],
)
def test_as_windows_saves_it(tmp_path, text, encoding):
    clean = load_settings(saved(tmp_path, CLEAN))
    path = saved(tmp_path, text, encoding)
    assert load_settings(path) == clean
    assert read_state_dir(path) == clean.state_dir


def test_a_legacy_encoding_is_named(tmp_path):
    with pytest.raises(UserError, match="UTF-8"):
        load_settings(saved(tmp_path, CLEAN, "cp1252"))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("models/", "models\\", "models cannot be used: a backslash"),
        ('"state"', r'"C:\Users\me"', "line 2.*backslash"),
        ('"state"', r"'C:\Users\me'", "state_dir.*Windows path"),
        ('"state"', "\u201cstate\u201d", "curly"),
        (" 0.5", "\xa00.5", "non-breaking space"),
        ("0.5", "0,5", "decimal point"),
        ("0.5", '"10"', "reference_minutes.*without quotation marks"),
        ("0.5", "0", "spectrometer.reference_minutes.*greater than 0"),
        ("0.5", "nan", "reference_minutes"),
        ("0.5", "true", "reference_minutes"),
        ("host", "hots", "spectrometer.hots is not a setting"),
        ('host = "127.0.0.1"', "", "spectrometer.host is missing"),
        ("127.0.0.1", "127.0.0.1:8080", "port as its own setting"),
        ("127.0.0.1", "", "spectrometer.host"),
        ("0.5\n", "0.5\n[mqtt]\n", "mqtt.host is missing"),
        ("0.5\n", "0.5\nport = 70000\n", "spectrometer.port"),
        ('["models/nitrogen.onnx"]', '"nitrogen.onnx"', "models.*list"),
        ("0.5\n", "0.5\n[measuring]\nsubject = 'tree'\n", "measuring.subject.*canopy"),
        ("0.5\n", "0.5\n[meter]\npattern = 'SPAD'\n", "meter.pattern.*brackets"),
        ("0.5\n", "0.5\n[gps]\n", "gps.port is missing"),
        ("0.5\n", "0.5\n[factors.wind]\ntopic = 'mast/wind'\n", "no broker"),
        ("0.5\n", "0.5\n[mqtt]\nhost = '127.0.0.1'\nprotocol = '3.1.1'\ncommands = true\n", "retained"),
        (CLEAN[CLEAN.index("[spectrometer]") :], "", "nothing to measure with"),
        ("Größe-1", "a/#", "station.*MQTT topics"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, old, new, words):
    with pytest.raises(UserError, match=words) as refusal:
        load_settings(saved(tmp_path, CLEAN.replace(old, new)))
    assert "\n" not in str(refusal.value)


@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.binary(max_size=4))
def test_damage_gives_settings_or_one_line(tmp_path_factory, at, lost, added):
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(CLEAN.encode()[:at] + added + CLEAN.encode()[at + lost :])
    try:
        said = load_settings(path).station
    except UserError as error:
        said = str(error)
    assert len(said.splitlines()) == 1


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"\xff",
        b"[]",
        b'{"command": "erase"}',
        b'{"command": "measure", "sample_id": "a\\nb"}',
        b" " * 9999,
        b'{"command": "meter", "value": NaN}',
        b'{"command": "load", "path": "model.onnx"}',
        b'{"command": "file", "path": "a", "seen_as": "a", "last_try": true}',
    ],
    ids=range(9),
)
def test_a_bad_command_is_refused(raw):
    with pytest.raises(UserError):
        parse_command(raw)
