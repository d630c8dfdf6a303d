"""What the station tells the world: the messages of MQTT and of `ctl --json`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema


class Part(BaseModel):
    # A station pays, in memory and start-up, only for the messages that it sends.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Message(Part):
    schema_version: Literal[1] = Field(default=1, serialization_alias="schema")
    station: str

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Record(Message):
    """A message that is journalled. `seq` counts those of its topic."""

    id: str
    seq: int
    time: str
    time_trusted: bool
    time_source: str


class Result(Record):
    """One measurement, or one estimate from factors.

    Each model adds `pred_T`, `pred_T_low`, `pred_T_high`, `flags_T` and `model_T`, and the sample list its columns.
    """

    model_config = ConfigDict(extra="allow", json_schema_extra={"patternProperties": {"^pred_": {"type": "number"}}})

    sample_id: str
    accepted: bool
    flags: str
    reason: str | None = None
    advice: str | None = None
    measure_again: bool | None = None
    subject: str | None = None
    operator: str | None = None
    reference_age_s: float | None = None
    panel_calibrated: bool | None = None
    position: int | None = None
    positions: int | None = None
    complete: bool | None = None
    spread: float | None = None
    odd_position: int | None = None
    replaces: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    altitude_m: float | None = None
    file: str | None = None
    file_time: str | None = None


class EventRecord(Record):
    event: str


class SampleEvent(EventRecord):
    """What happens to a result afterwards."""

    result_id: str
    sample_id: str | None = None  # a meter reading that comes first has none yet


class Undone(SampleEvent):
    event: Literal["undo"] = "undo"


class Relabelled(SampleEvent):
    event: Literal["relabel"] = "relabel"
    was: str
    columns: dict[str, str]
    flags: str | None = None


class Noted(SampleEvent):
    event: Literal["note"] = "note"
    note: str


class MeterRead(SampleEvent):
    event: Literal["meter"] = "meter"
    reading: float
    meter_value: float  # the mean of the sample's readings
    meter_readings: int
    meter_name: str
    meter_unit: str
    meter_tolerance: float | None = None
    file: str | None = None


class MeterUndone(SampleEvent):
    event: Literal["meter_undo"] = "meter_undo"
    reading_id: str
    meter_value: float | None = None
    meter_readings: int


class NoteUndone(SampleEvent):
    event: Literal["note_undo"] = "note_undo"
    note_id: str


class Redone(SampleEvent):
    """The reading or note that it names counts again, or else the result does."""

    event: Literal["redo"] = "redo"
    flags: str | None = None
    note_id: str | None = None
    reading_id: str | None = None
    meter_value: float | None = None
    meter_readings: int | None = None


class WhiteDiscredited(SampleEvent):
    """A later white has shown that this measurement's was bad."""

    event: Literal["bad_white"] = "bad_white"
    reference_id: str
    flags: str
    reason: str


class PanelChecked(EventRecord):
    event: Literal["panel_check"] = "panel_check"
    drift_pct: float
    reference_age_s: float
    holds: bool


class SpectrumMessage(Message):
    """The reflectance behind the result with the same `id`. A band without a value is null."""

    model_config = ConfigDict(allow_inf_nan=True)

    id: str
    seq: int
    time: str
    sample_id: str
    panel_calibrated: bool
    wavelengths: list[float]
    reflectance: list[Annotated[float, WithJsonSchema({"type": ["number", "null"]})]]


class Offline(Message):
    """What replaces the retained status when the station stops or vanishes."""

    online: Literal[False] = False


class ModelStatus(Part):
    name: str
    unit: str
    sha256: str
    problem: str | None = None


class BrokerStatus(Part):
    configured: bool
    connected: bool
    problem: str | None = None
    unsent: dict[str, int]
    refused: dict[str, str]


class LinkStatus(Part):
    """Of a serial port or a folder."""

    connected: bool
    problem: str | None = None


class SpectrometerStatus(LinkStatus):
    serial_number: str | None = None


class NextSample(Part):
    sample_id: str
    position: int
    positions: int
    list_size: int | None = None
    list_done: int | None = None
    list_skipped: int | None = None
    list_row: int | None = None
    left_out: list[str] | None = None  # once the list's end has been reached: the first IDs that are not done


class InHand(Part):
    """The leaf that a command is for if it names none."""

    state: str
    sample_id: str
    result_id: str | None = None
    retake_position: int | None = None  # what `step` measures, unless it is kept


class Query(Part):
    kind: str
    text: str
    result_id: str
    sample_id: str | None = None
    other_result_id: str | None = None  # of the sample with the same ID


class ActionName(Part):
    kind: str
    text: str


class ListPageRow(Part):
    row: int
    sample_id: str
    state: Literal["done", "skipped", "missing"]
    result_id: str | None = None


class ListPage(Message):
    """Some rows of the sample list, with the counts of all."""

    size: int
    done: int
    skipped: int
    missing: int
    rows: list[ListPageRow]


class Agreement(Part):
    """A model against the meter, on the latest samples that have both. The bias is model minus meter."""

    model: str
    samples: int
    bias: float
    rmse: float
    agrees: bool


class MeterAdaptation(Part):
    """A model that the station has adapted to the meter. Each error is on leaves that its model had not learned."""

    model: str
    samples: int
    rmse_before: float
    rmse_after: float

    def words(self) -> str:
        return (
            f"{self.model}, on {self.samples} leaves: RMSE {self.rmse_before:.3g} before, {self.rmse_after:.3g} after"
        )


class Status(Message):
    online: Literal[True] = True
    state: str
    next_step: str
    waiting_for: list[str]
    warnings: list[str] = []
    warmup_left_s: float | None = None
    reference_left_s: float | None = None
    reference_age_s: float | None = None
    reference_expiring: bool = False
    revision: str | None = None
    next: NextSample | None = None
    in_hand: InHand | None = None
    queries: list[Query] = []
    undo: ActionName | None = None
    redo: ActionName | None = None
    operator: str | None = None
    time_trusted: bool = False
    time_source: str = "none"
    results: int
    unsent: int
    disk_free_mb: int | None = None
    damage: str | None = None  # of the journal; it is among the warnings too
    spectrometer: SpectrometerStatus | None = None
    meter: LinkStatus | None = None
    gps: LinkStatus | None = None
    folder: LinkStatus | None = None
    broker: BrokerStatus
    models: list[ModelStatus] = []
    agreement: list[Agreement] = []
    adapted: list[MeterAdaptation] = []

    def without_countdowns(self) -> dict[str, Any]:
        """All but the countdowns and the free space, which alone are no reason to publish again."""
        return self.model_dump(exclude={"warmup_left_s", "reference_left_s", "reference_age_s", "disk_free_mb"})


# What the operator hears: `withheld` is a good spectrum without a value, and `doubtful` one to look at.
Tone = Literal["accepted", "doubtful", "withheld", "rejected", "done"]


class Reply(Part):
    """The outcome of a command: `text` for a person, and for a program the `message` that it produced."""

    ok: bool
    text: str
    message: dict[str, Any] | None = None
    tone: Tone | None = None  # by default `done` or `rejected`, as `ok` says
    repeat: bool = False  # the answer to an earlier command with the same id
    stale: bool = False  # it was refused because the station had changed since its sender looked

    def with_line(self, line: str | None) -> "Reply":
        return self.model_copy(update={"text": f"{self.text}\n{line}"}) if line else self

    @classmethod
    def of(cls, message: Message, text: str, ok: bool = True, tone: Tone | None = None) -> "Reply":
        return cls(ok=ok, text=text, message=message.to_dict(), tone=tone)


class CommandReply(Message):
    """The outcome of a command that came over MQTT, with that command's `id`."""

    id: str | None = None
    ok: bool
    text: str
    message: dict[str, Any] | None = None
    stale: bool | None = None


def since(outcome: str, cause: str) -> str:
    """One sentence from an outcome and the sentence that explains it."""
    return f"{outcome}, since {cause[:1].lower()}{cause[1:]}"
