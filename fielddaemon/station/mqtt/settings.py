"""The [mqtt] section."""

from typing import Literal, Self

from pydantic import model_validator

from fielddaemon.station.config.section import Host, Port, Section


class MqttSettings(Section):
    host: Host
    port: Port = 1883
    # Never chosen automatically: under 3.1.1 a message that the broker refuses looks delivered.
    protocol: Literal["5", "3.1.1"] = "5"
    commands: bool = False

    @model_validator(mode="after")
    def _can_tell_a_retained_command(self) -> Self:
        if self.commands and self.protocol != "5":
            raise ValueError('only MQTT 5 shows that a command is retained, so commands need protocol = "5"')
        return self
