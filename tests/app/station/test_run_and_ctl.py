"""`run` and `ctl` as real processes."""

import json
import subprocess
import sys

import numpy as np

from tests.app.station.rig import until, write_config
from tests.support import cli, free_port, refusal, succeeds


def test_it_stays_up_without_instrument_and_broker_and_catches_up(tmp_path, simulator, broker, run_station):
    simulator.stop()
    station = run_station(write_config(tmp_path, simulator.port, broker.port))
    ctl = ["ctl", "--config", station.config]
    until(lambda: "refused" in station.status()["spectrometer"]["problem"])
    until(lambda: station.status()["broker"].get("problem"))
    said = succeeds(*ctl, "status").stdout
    assert "waiting for spectrometer and broker" in said
    assert f"127.0.0.1:{simulator.port}" in said
    assert f"127.0.0.1:{broker.port}" in said
    assert "Cannot reach the FieldSpec" in refusal(*ctl, "measure")

    simulator.start()
    succeeds(*ctl, "reference")
    assert succeeds(*ctl, "measure", "plot 7/葉").stdout == "plot 7/葉: saved\n"
    simulator.show("empty")
    rejected = cli(*ctl, "--json", "measure")
    assert (rejected.returncode, json.loads(rejected.stdout)["flags"]) == (1, "empty_clip")
    assert json.loads(succeeds(*ctl, "--json", "status").stdout)["unsent"] == 2

    broker.start()
    until(lambda: station.status()["broker"]["unsent"] == {"result": 0, "event": 0, "spectrum": 0})
    station.process.terminate()
    assert station.process.wait(30) == 0
    assert "Traceback" not in station.log.read_text()
    assert "No station is running" in refusal(*ctl, "status")


def test_confirmed_results_survive_a_kill(tmp_path, simulator, broker, subscribe, run_station, tobacco):
    station = run_station(write_config(tmp_path, simulator.port))
    station.ask("reference")
    confirmed = [station.ask("measure")["message"] for _ in range(3)]
    station.kill()

    broker.start()
    results, spectra = subscribe("result"), subscribe("spectrum")
    station = run_station(write_config(tmp_path, simulator.port, broker.port))
    confirmed.append(station.ask("measure")["message"])
    assert confirmed[-1]["flags"] == "no_reference"
    assert [results.next() for _ in confirmed] == confirmed
    assert [result["seq"] for result in confirmed] == [1, 2, 3, 4]
    for result, leaf in zip(confirmed[:3], tobacco.reflectance, strict=False):
        spectrum = spectra.next()
        assert (spectrum["id"], spectrum["wavelengths"]) == (result["id"], list(range(350, 2501)))
        np.testing.assert_allclose(spectrum["reflectance"], leaf, atol=1e-5)


def test_status_is_retained_and_the_will_replaces_it(tmp_path, simulator, broker, subscribe, run_station):
    broker.start()
    live = subscribe("status")
    station = run_station(write_config(tmp_path, simulator.port, broker.port))
    station.ask("reference")
    until(lambda: live.next()["state"] == "ready")
    late = subscribe("status").packet()
    assert (late.retain, late.qos, json.loads(late.payload)["online"]) == (True, 1, True)
    station.kill()
    until(lambda: not live.next()["online"])
    assert subscribe("status").next() == {"schema": 1, "station": "cart-1", "online": False}


def test_a_second_station_is_refused_and_harms_nothing_on_a_long_path(tmp_path, simulator, run_station):
    station = run_station(write_config(tmp_path, simulator.port, state_dir="/".join(["a long name" * 9] * 4)))
    assert station.ask("reference")["ok"]
    assert "Another station is already running" in refusal("run", "--config", station.config, timeout=60)
    assert succeeds("ctl", "--config", station.config, "measure", "leaf").stdout == "leaf: saved\n"


def test_bad_settings_give_one_sentence(tmp_path):
    config = write_config(tmp_path, free_port(), spectrometer="warmup = 1")
    assert "spectrometer.warmup is not a setting" in refusal("run", "--config", config, timeout=60)
    assert "missing.toml" in refusal("run", "--config", tmp_path / "missing.toml", timeout=60)
    config = write_config(tmp_path, free_port(), state_dir="station.toml")
    assert "station.toml" in refusal("run", "--config", config, timeout=60)


def test_ctl_imports_nothing_heavy(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "fielddaemon", "ctl", "--config"]
    done = subprocess.run([*command, write_config(tmp_path, 1), "status"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "fielddaemon.station.interfaces.control.client" in imported
    assert not imported & {"numpy", "pandas", "onnxruntime", "paho", "sqlite3"}
