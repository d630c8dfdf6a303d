"""Home Assistant's discovery message: the station as one device, with a sensor for each model."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from fielddaemon.station.interfaces.mqtt.retained import RetainedTopic
from fielddaemon.station.messages import ModelStatus, Status

_NUMBER = {"state_class": "measurement"}
_DIAGNOSTIC = {"entity_category": "diagnostic"}
# By key: its name, the topic and field that it shows, and its options.
_SENSORS: dict[str, tuple[str, str, str, dict[str, str]]] = {
    "sample": ("Sample", "result", "sample_id", {}),
    "flags": ("Flags", "result", "flags", {}),
    "state": ("State", "status", "state", {}),
    "results": ("Results", "status", "results", {"state_class": "total_increasing"}),
    "unsent": ("Unsent results", "status", "unsent", _NUMBER | _DIAGNOSTIC),
    "disk": (
        "Free disk",
        "status",
        "disk_free_mb",
        _NUMBER | _DIAGNOSTIC | {"device_class": "data_size", "unit_of_measurement": "MB"},
    ),
}


class Discovery(RetainedTopic):
    def __init__(self, station: str, status: Callable[[], Status]) -> None:
        super().__init__(status, "home_assistant")
        self._device = f"fielddaemon_{_identifier(station)}"
        self._prefix = f"fielddaemon/{station}/"
        self._gone: dict[str, dict[str, Any]] = {}

    def address(self, prefix: str) -> str:
        return f"homeassistant/device/{self._device}/config"

    def compose(self, status: Status) -> tuple[object, Callable[[], str]]:
        sensors = {
            key: self._sensor(name, topic, f"{{{{ {_field(field)} }}}}") | options
            for key, (name, topic, field, options) in _SENSORS.items()
        }
        sensors |= {f"pred_{_identifier(model.name)}": self._prediction(model) for model in status.models}
        # A component with nothing but its platform is removed, as an unloaded model's must be.
        self._gone |= {key: {"p": "sensor"} for key in sensors}
        config = {
            "dev": {"ids": [self._device], "name": status.station, "mf": "fielddaemon"},
            "o": {"name": "fielddaemon"},
            "availability_topic": self._prefix + "status",
            "availability_template": "{{ 'online' if value_json.online else 'offline' }}",
            "qos": 1,
            "cmps": self._gone | {key: each | {"unique_id": f"{self._device}_{key}"} for key, each in sensors.items()},
        }
        return config, lambda: json.dumps(config)

    def _sensor(self, name: str, topic: str, template: str) -> dict[str, Any]:
        return {"p": "sensor", "name": name, "state_topic": self._prefix + topic, "value_template": template}

    def _prediction(self, model: ModelStatus) -> dict[str, Any]:
        """None makes the value unknown, so that the last leaf's never stands beside a rejected or withheld one.

        A result that is only for other models gives an empty text, which leaves the value as it is.
        """
        value, low, high = (_field(f"pred_{model.name}{end}") for end in ("", "_low", "_high"))
        concerned = f"{_field(f'model_{model.name}')} or not value_json.accepted"
        return (
            self._sensor(model.name, "result", f"{{{{ {value} if {concerned} else '' }}}}")
            | _NUMBER
            | ({"unit_of_measurement": model.unit} if model.unit else {})
            | {
                "force_update": True,
                "suggested_display_precision": 2,
                "json_attributes_topic": self._prefix + "result",
                "json_attributes_template": (
                    f"{{{{ ({{'low': {low}, 'high': {high}, 'sample_id': value_json.sample_id}} | tojson) "
                    f"if {concerned} else (this.attributes | tojson) }}}}"
                ),
            }
        )


def _field(name: str) -> str:
    """The name is quoted, so that it stays text in the template."""
    return f"value_json.get({json.dumps(name, ensure_ascii=False)})"


def _identifier(name: str) -> str:
    """Home Assistant takes only these characters. The digest keeps `cart 1` apart from `cart.1`."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return safe if safe == name else f"{safe}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
