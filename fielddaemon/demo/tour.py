"""The demo from start to end: what is said, measured and printed."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

from fielddaemon.demo.broker import embedded_broker, subscription
from fielddaemon.demo.stage import MODEL, STATION, TARGET, UNIT, station_on_simulator, train
from fielddaemon.errors import UserError
from fielddaemon.notices import tell
from fielddaemon.station.commands.definitions import Measure, TakeReference
from fielddaemon_models.runtime import Model

TOPIC = f"fielddaemon/{STATION}/result"
CREDIT = "Meacham-Hensold et al. (2019), doi:10.1016/j.rse.2019.04.029, CC BY 4.0"
TRAINING = f"Training a nitrogen model on real tobacco leaves, by {CREDIT}."
PREDICTED = f"pred_{TARGET}"


def run() -> None:
    with tempfile.TemporaryDirectory(prefix="fielddaemon-demo-") as name:
        tell(f"1. {TRAINING}")
        leaves = train(Path(name))
        validation = Model.load(Path(name) / MODEL).info.validation
        usual_rmse = validation.rmse if validation else 0
        tell("\n2. Starting a simulated FieldSpec, an MQTT broker and the station, all on this computer.")
        with (
            embedded_broker() as port,
            subscription(port, TOPIC) as receive,
            station_on_simulator(Path(name), leaves, port) as (station, simulator),
        ):
            tell(f"3. Taking the white reference, and measuring {len(leaves.ids)} leaves new to the model.\n")
            simulator.show("panel")
            if not (reply := station.execute(TakeReference())).ok:
                raise UserError(reply.text)

            def measure(sample_id: str) -> dict[str, Any]:
                if (reply := station.execute(Measure(sample_id=sample_id))).message is None:
                    raise UserError(reply.text)
                return receive()

            results = []
            for sample_id in leaves.ids:
                simulator.show("leaf", sample_id)
                results.append(measure(sample_id))
            simulator.show("empty")
            mistake = measure("no-leaf")
    _report(results, leaves.numbers(TARGET).tolist(), usual_rmse, mistake)


def _report(results: list[dict[str, Any]], laboratory: list[float], usual_rmse: float, mistake: dict[str, Any]) -> None:
    print(f"Nitrogen in {UNIT} of dry mass, as a subscriber to {TOPIC} received it:\n")
    print(f"{'sample':<10}{'laboratory':>10}{'predicted':>11}{'interval':>16}  flags")
    errors = []
    for result, truth in zip(results, laboratory, strict=True):
        value, interval = "none", ""
        if PREDICTED in result:
            errors.append(result[PREDICTED] - truth)
            value = f"{result[PREDICTED]:.2f}"
            interval = f"{result[PREDICTED + '_low']:.2f} to {result[PREDICTED + '_high']:.2f}"
        print(f"{result['sample_id']:<10}{truth:>10.2f}{value:>11}{interval:>16}  {result['flags']}".rstrip())
    if errors:
        rmse = math.hypot(*errors) / math.sqrt(len(errors))
        print(
            f"\nRMSE {rmse:.2f} on these {len(errors)} leaves, "
            f"and {usual_rmse:.2f} in the validation of the training leaves, which is the better guide."
        )
    print(f"With no leaf in the clip, the station said: {mistake.get('reason', 'nothing')}")
    print(f"\nThe last leaf's whole message:\n{json.dumps(results[-1])}")
