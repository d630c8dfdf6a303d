"""The [mqtt] section."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from fielddaemon.station.settings.base import ConfigPath, Host, Port, SecretPath, Section, is_loopback

PLAIN_PORT, TLS_PORT = 1883, 8883


class MqttSettings(Section):
    host: Host
    port: Port = PLAIN_PORT
    tls: bool = True
    ca_file: ConfigPath | None = None  # by default, the system's authorities
    cert_file: ConfigPath | None = None
    key_file: SecretPath | None = None
    username: str | None = Field(default=None, min_length=1, max_length=1000)
    password_file: SecretPath | None = None
    # Never chosen automatically: under 3.1.1 a message that the broker refuses looks delivered.
    protocol: Literal["5", "3.1.1"] = "5"
    commands: bool = False
    spectra: bool = True
    home_assistant: bool = False

    @model_validator(mode="before")
    @classmethod
    def _safe_defaults(cls, given: Any) -> Any:
        """Nothing leaves this computer unencrypted unless the file says so."""
        if not isinstance(given, dict):
            return given
        if "password" in given:
            raise ValueError("a password does not belong in this file, so put it in its own, named by password_file")
        asked_for = "ca_file" in given or "cert_file" in given or given.get("port") == TLS_PORT
        tls = given.get("tls", asked_for or not is_loopback(str(given.get("host"))))
        return {"tls": tls, "port": TLS_PORT if tls else PLAIN_PORT} | given

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.commands and self.protocol != "5":
            raise ValueError('only MQTT 5 shows that a command is retained, so commands need protocol = "5"')
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("certificates need TLS, so remove tls = false")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs its certificate, so add cert_file")
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username, so add one")
        return self
