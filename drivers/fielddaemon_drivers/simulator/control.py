"""Steering a running simulator from another process.

A request is one line on the instrument's own port, so no second port is opened: `SIM` and a JSON list of
words. The answer follows the greeting, as one line of JSON.
"""

import json
import socket
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Protocol

from fielddaemon_drivers.errors import DriverError
from fielddaemon_drivers.simulator.faults import Fault
from fielddaemon_drivers.simulator.optics import Conditions
from fielddaemon_drivers.simulator.scene import SCENES, Stage

HOST = "127.0.0.1"
PREFIX = b"SIM "
_SWITCH = {"on": True, "off": False, "1": True, "0": False}


class _Steerable(Protocol):
    @property
    def conditions(self) -> Conditions: ...
    @property
    def stage(self) -> Stage: ...
    def show(self, scene: str, leaf: str | None = None) -> None: ...
    def inject(self, fault: Fault) -> None: ...
    def press_trigger(self) -> bool: ...
    def power(self, on: bool) -> None: ...


def send_control(port: int, words: Sequence[str]) -> dict[str, Any]:
    """Ask the simulator on a loopback port to do something, and return its state afterwards."""
    try:
        with socket.create_connection((HOST, port), timeout=5) as connection:
            connection.sendall(PREFIX + json.dumps(list(words)).encode() + b"\n")
            with connection.makefile("rb") as stream:
                answer: dict[str, Any] = json.loads(stream.read(65536).splitlines()[-1])
    except (OSError, ValueError, IndexError) as error:
        raise DriverError(
            f"No simulator answers on port {port}: start one with fielddaemon simulate --port {port}."
        ) from error
    if "error" in answer:
        raise DriverError(answer["error"])
    return answer


def serve_control(simulator: _Steerable, request: bytes) -> bytes:
    try:
        _carry_out(simulator, [str(word) for word in json.loads(request.removeprefix(PREFIX))])
        stage = simulator.stage
        answer = {
            "scene": stage.scene,
            "next_leaf": stage.leaves.ids[stage.next_row],
            "last_leaf": stage.last_leaf,
            **asdict(simulator.conditions),
        }
    except DriverError as error:
        answer = {"error": str(error)}
    except (ValueError, TypeError, KeyError):
        answer = {"error": "The simulator cannot read that value: give a number, or on or off for a switch."}
    return json.dumps(answer).encode() + b"\n"


def _carry_out(simulator: _Steerable, words: list[str]) -> None:
    match words:
        case []:
            pass
        case [scene, *leaf] if scene in SCENES and len(leaf) <= 1:
            simulator.show(scene, *leaf)
        case ["trigger"]:
            if not simulator.press_trigger():
                raise DriverError("The trigger is dead: wait until a station is connected and idle.")
        case ["power", state]:
            simulator.power(_SWITCH[state])
        case ["fault", kind, *value] if len(value) <= 1:
            simulator.inject(Fault(kind, float(value[0]) if value else None))
        case ["set", name, text]:
            known = asdict(Conditions())
            name = name.replace("-", "_")
            if name not in known:
                raise DriverError(f"There is no condition {name!r}: choose from {', '.join(known)}.")
            change: dict[str, Any] = {name: _SWITCH[text] if isinstance(known[name], bool) else float(text)}
            replace(simulator.conditions, **change)  # refuses a value out of range
            setattr(simulator.conditions, name, change[name])
        case _:
            raise DriverError(
                f"The simulator does not know {' '.join(words)!r}: name a scene ({', '.join(SCENES)}), "
                "or use trigger, power on|off, fault KIND [VALUE] or set NAME VALUE."
            )
