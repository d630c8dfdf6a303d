"""The [mqtt] section."""

from typing import Literal

from fielddaemon.station.config.section import Host, Port, Section


class MqttSettings(Section):
    host: Host
    port: Port = 1883
    # Never chosen automatically: under 3.1.1 a message that the broker refuses looks delivered.
    protocol: Literal["5", "3.1.1"] = "5"
