"""What subscribers rely on: the schemas, Home Assistant's discovery, and a broker that many stations share."""

import json
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from jinja2.sandbox import SandboxedEnvironment
from playwright._impl._driver import compute_driver_executable  # Playwright brings a Node.js

from fielddaemon.station.interfaces.mqtt.home_assistant import Discovery
from fielddaemon.station.messages import ModelStatus
from fielddaemon.station.schemas import schemas
from fielddaemon_drivers.simulator import Simulator
from tests.app.station.rig import Bench, until, write_config
from tests.formats.make import MODEL

SCHEMAS = Path(__file__).parents[3] / "docs" / "schemas"


def validator(topic):
    return jsonschema.Draft202012Validator(json.loads((SCHEMAS / f"{topic}.json").read_text()))


def test_the_schemas_are_current():
    kept = {path.stem: json.loads(path.read_text()) for path in SCHEMAS.glob("*.json")}
    assert kept == schemas(), "run: python -m fielddaemon.station.schemas docs/schemas"
    for schema in kept.values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_real_messages_satisfy_the_schemas(bench, broker, subscribe):
    broker.start()
    everything = subscribe("#")
    bench.start('commands = true\n[measuring]\nsubject = "canopy"', broker_port=broker.port, models=[MODEL])
    bench.measure("panel")
    bench("check")
    bench.measure()
    for command, arguments in ("meter", {"value": 41}), ("undo", {"meter": True}), ("note", {"text": "torn"}):
        bench(command, **arguments)
    bench("relabel", sample_id="b")
    bench("undo", result_id=bench("note", text="oops").message["id"])
    bench("undo")
    bench("redo")
    until(lambda: bench.status.broker.connected)
    everything.publish("fielddaemon/cart-1/command", {"command": "measure", "sample_id": "c", "id": "1"})
    seen = {}
    while seen.get("status", [{}])[-1].get("online") is not False:
        topic, message = (packet := everything.packet()).topic.split("/")[-1], json.loads(packet.payload)
        validator(topic).validate(message)
        seen.setdefault(topic, []).append(message)
        if (len(seen.get("spectrum", [])), len(seen.get("event", [])), "reply" in seen) == (2, 9, True):
            bench.close()
    assert seen.keys() == schemas().keys()
    assert len({event["event"] for event in seen["event"]}) == 8
    assert None in seen["spectrum"][0]["reflectance"]
    for change in {"seq": "1"}, {"pred_n_pct": "4"}, {"reason": None}, {"schema": 2}:
        assert not validator("result").is_valid(seen["result"][0] | change)
    assert not validator("command").is_valid({"command": "load", "path": "x"})


def shown(template, message, **attributes):
    """Home Assistant's templates are Jinja's."""
    this = SimpleNamespace(attributes=attributes)
    return SandboxedEnvironment().from_string(template).render(value_json=message, this=this)


def test_home_assistant_finds_the_station_and_follows_its_models(bench, broker, subscribe):
    broker.start()
    bench.start("home_assistant = true", broker_port=broker.port, models=[MODEL])
    online = subscribe("status").next()
    discovery = subscribe("#", under="homeassistant/")
    config = json.loads((packet := discovery.packet()).payload)
    assert packet.topic == "homeassistant/device/fielddaemon_cart-1/config"
    assert subscribe("#", under="homeassistant/").packet().retain
    assert config["availability_topic"] == "fielddaemon/cart-1/status"
    assert [shown(config["availability_template"], each) for each in (online, {"online": False})] == [
        "online",
        "offline",
    ]
    sensors = config["cmps"]
    assert len({sensor["unique_id"] for sensor in sensors.values()}) == len(sensors)

    nitrogen, result = sensors["pred_n_pct"], bench.measure()
    assert nitrogen["unit_of_measurement"] == "%"
    assert float(shown(nitrogen["value_template"], result)) == result["pred_n_pct"]
    assert json.loads(shown(nitrogen["json_attributes_template"], result))["low"] == result["pred_n_pct_low"]
    assert shown(nitrogen["value_template"], bench.measure("empty")) == "None"
    assert shown(nitrogen["value_template"], {"accepted": True, "model_et_mm": "9b", "pred_et_mm": 3}) == ""
    for sensor in sensors.values():
        assert shown(sensor["value_template"], online if sensor["state_topic"].endswith("status") else result) != "None"
    bench("unload", name="n_pct")
    assert discovery.next()["cmps"]["pred_n_pct"] == {"p": "sensor"}


@pytest.mark.parametrize("name", ['a") }}{{ 7*7', "叶绿素 \\ 'b'"])
def test_names_stay_text_in_home_assistant(bench, name):
    status = bench.start().status.model_copy(update={"models": [ModelStatus(name=name, unit="", sha256="9b")]})
    *_, sensor = json.loads(Discovery("cart-1", None).compose(status)[1]())["cmps"].values()
    assert shown(sensor["value_template"], {"accepted": True, f"model_{name}": "9b", f"pred_{name}": 4.5}) == "4.5"
    assert len({Discovery(station, None).address("") for station in ("cart 1", "cart.1", "cart_1")}) == 3


def test_spectra_can_be_switched_off_and_discovery_is_off_by_default(bench, broker, subscribe):
    broker.start()
    everything, topics = subscribe("#", under=""), set()
    bench.start("spectra = false", broker_port=broker.port).measure()
    until(lambda: bench.status.broker.unsent == {"result": 0, "event": 0})
    bench.close()
    while json.loads((packet := everything.packet()).payload).get("online", True):
        topics.add(packet.topic)
    assert topics == {"fielddaemon/cart-1/status", "fielddaemon/cart-1/result"}
    spectra = subscribe("spectrum")
    bench.start(broker_port=broker.port)
    assert spectra.next()["seq"] == 1  # it waited in the journal


def test_twenty_stations_share_a_broker(tmp_path, simulator, broker, subscribe, cleanup):
    broker.start()
    results, statuses, benches = subscribe("result"), subscribe("status"), {}
    for name in (f"cart-{number}" for number in range(20)):
        (folder := tmp_path / name).mkdir()
        own = cleanup.enter_context(Simulator(simulator.stage.leaves))
        config = write_config(folder, own.port, broker.port, state_dir=".", more="commands = true")
        config.write_text(config.read_text().replace("cart-1", name))
        benches[name] = cleanup.enter_context(closing(Bench(folder, own))).launch(config).reference()
    until(lambda: all(bench.status.broker.connected for bench in benches.values()))
    online = set()
    while online != benches.keys():  # a status follows its station's subscriptions
        status = statuses.next()
        assert status["online"]
        online.add(status["station"])
    for turn in range(5):
        for name in benches:
            command = {"command": "measure", "sample_id": f"{name}/{turn}"}
            results.publish(f"fielddaemon/{name}/command", command, wait=False)
    heard = {}
    for packet in (results.packet() for _ in range(100)):
        result = json.loads(packet.payload)
        heard.setdefault(packet.topic, []).append((result["seq"], result["sample_id"], result["accepted"]))
    assert heard == {f"fielddaemon/{name}/result": [(n + 1, f"{name}/{n}", True) for n in range(5)] for name in benches}


def test_the_node_red_flow_follows_undo_and_redo(bench):
    """Its function nodes run in Node.js, on a station's real messages."""
    flow = json.loads((SCHEMAS.parents[1] / "examples" / "node-red-flow.json").read_text())
    script = """
    const [nodes, result, events] = JSON.parse(require("fs").readFileSync(0)), flow = new Map();
    const run = (id, payload) => Function("msg", "flow", nodes.find(node => node.id === id).func)({payload}, flow);
    run("fielddaemon-keep", result);
    console.log(events.map(event => (run("fielddaemon-amend", event), run("fielddaemon-rows").results.length)).join());
    """
    result, reading = bench.start().measure(), bench("meter", value=40).message["id"]
    steps = [("undo", reading), ("undo", result["id"]), ("redo", reading), ("redo", result["id"])]
    events = [bench(command, result_id=target).message for command, target in steps]
    node = compute_driver_executable()[0]
    done = subprocess.run(
        [node, "-e", script], input=json.dumps([flow, result, events]), capture_output=True, text=True
    )
    assert done.stdout.strip() == "1,0,0,1", done.stderr
