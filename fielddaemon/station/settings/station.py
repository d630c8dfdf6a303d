"""station.toml as a whole."""

import re
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from fielddaemon.errors import UserError
from fielddaemon.station.settings.base import ConfigPath, ModelPath, Section
from fielddaemon.station.settings.file import read_toml
from fielddaemon.station.settings.mqtt import MqttSettings
from fielddaemon.station.settings.sections import (
    FactorSettings,
    FolderSettings,
    GpsSettings,
    MeasuringSettings,
    MeterSettings,
    SpectrometerSettings,
    WebSettings,
)


class StationSettings(Section):
    station: str
    state_dir: ConfigPath
    backup_dir: ConfigPath | None = None
    models: list[ModelPath] = Field(default_factory=list)
    trust_clock: bool = False  # for a computer with a clock battery
    spectrometer: SpectrometerSettings | None = None
    folder: FolderSettings | None = None
    factors: dict[str, FactorSettings] | None = None
    measuring: MeasuringSettings = MeasuringSettings()
    meter: MeterSettings = MeterSettings()
    gps: GpsSettings | None = None
    mqtt: MqttSettings | None = None
    web: WebSettings | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not (self.spectrometer or self.folder or self.factors is not None):
            raise ValueError("there is nothing to measure with: add a [spectrometer], [folder] or [factors] section")
        if self.measuring.every_seconds and not self.spectrometer:
            raise ValueError("measuring.every_seconds has no FieldSpec to drive: add a [spectrometer] section")
        if not self.mqtt and any(factor.topic for factor in (self.factors or {}).values()):
            raise ValueError("a factor has a topic, but there is no broker: add an [mqtt] section")
        return self

    @field_validator("station")
    @classmethod
    def _fits_a_topic(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name):
            raise ValueError("it names MQTT topics, so use up to 64 letters, digits and - _ . between them")
        return name


def load_settings(path: Path) -> StationSettings:
    try:
        return StationSettings.model_validate(read_toml(path), context=path.parent)
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise UserError(f"In {path}, {_explain(first)}.") from error


def _explain(error: ErrorDetails) -> str:
    """Never quotes the value, which might be a secret."""
    key = ".".join(part if part.isprintable() else repr(part) for part in error["loc"] if isinstance(part, str))
    match error["type"]:
        case "extra_forbidden":
            return f"{key} is not a setting: check its spelling, and the [section] that it is under"
        case "missing":
            return f"{key} is missing: add it"
        case "model_type" | "dict_type":
            return f"{key} cannot be used: write it as a section, under the heading [{key}]"
        case "list_type":
            return f'{key} cannot be used: write it as a list, such as ["one", "two"]'
        case "int_type" | "float_type" | "bool_type" if isinstance(error["input"], str):
            return f"{key} cannot be text: write its value without quotation marks, or leave it out"
    remedy = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{key} cannot be used: {remedy}" if key else remedy
