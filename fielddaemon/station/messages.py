"""What the station tells the world: the messages of MQTT and of `ctl --json`."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    schema_version: int = Field(default=1, serialization_alias="schema")
    station: str

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Result(Message):
    """One measurement. Each model adds `pred_T`, `pred_T_low`, `pred_T_high`, `flags_T` and `model_T`."""

    model_config = ConfigDict(extra="allow")

    id: str
    seq: int
    time: str
    sample_id: str
    accepted: bool
    flags: str
    reason: str | None = None
    reference_age_s: float | None = None


class Spectrum(Message):
    """The reflectance behind the result with the same `id`. A band without a value is null."""

    model_config = ConfigDict(allow_inf_nan=True)

    id: str
    seq: int
    time: str
    sample_id: str
    wavelengths: list[float]
    reflectance: list[float]


class Offline(Message):
    """What replaces the retained status when the station stops or vanishes."""

    online: bool = False


class ModelStatus(BaseModel):
    name: str
    unit: str
    sha256: str
    problem: str | None = None


class BrokerStatus(BaseModel):
    configured: bool
    connected: bool
    problem: str | None = None
    unsent: dict[str, int]
    refused: dict[str, str]


class SpectrometerStatus(BaseModel):
    connected: bool
    problem: str | None = None
    serial_number: str | None = None


class Status(Message):
    online: bool = True
    state: str
    next_step: str
    waiting_for: list[str]
    warmup_left_s: float | None = None
    reference_left_s: float | None = None
    results: int
    unsent: int
    spectrometer: SpectrometerStatus
    broker: BrokerStatus
    models: list[ModelStatus]

    def news(self) -> dict[str, Any]:
        """All but the countdowns, which alone are no reason to publish again."""
        return self.model_dump(exclude={"warmup_left_s", "reference_left_s"})


class Reply(BaseModel):
    """The outcome of a command: `text` for a person, and for a program the `message` that it produced."""

    ok: bool
    text: str
    message: dict[str, Any] | None = None


def since(outcome: str, cause: str) -> str:
    """One sentence from an outcome and the sentence that explains it."""
    return f"{outcome}, since {cause[:1].lower()}{cause[1:]}"
