"""What the station can be told to do. `table` says what carries each command out."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, StringConstraints

from fielddaemon.station.journal.scans import Capture

MAX_BYTES = 4096

_ONE_LINE = r"^[^\x00-\x1f\x7f-\x9f]*$"  # in a form that every JSON Schema validator knows
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_ONE_LINE)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000, pattern=_ONE_LINE)]


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    command: str
    id: Name | None = None  # a command that comes again with the same id is answered, but not carried out


class GetStatus(Command):
    command: Literal["status"] = "status"


class TakeReference(Command):
    command: Literal["reference"] = "reference"
    already_warm: bool = False


class CheckPanel(Command):
    command: Literal["check"] = "check"


class Measure(Command):
    command: Literal["measure"] = "measure"
    sample_id: Name | None = None


class Step(Command):
    """Measure if the station is ready, and otherwise take the reference."""

    command: Literal["step"] = "step"


class Retake(Command):
    command: Literal["retake"] = "retake"
    position: int | None = None


class Undo(Command):
    command: Literal["undo"] = "undo"
    meter: bool = False
    result_id: Name | None = None


class Relabel(Command):
    command: Literal["relabel"] = "relabel"
    sample_id: Name
    result_id: Name | None = None


class AddNote(Command):
    command: Literal["note"] = "note"
    text: Text
    result_id: Name | None = None


class Skip(Command):
    command: Literal["skip"] = "skip"


class Back(Command):
    command: Literal["back"] = "back"


class SetNext(Command):
    command: Literal["next"] = "next"
    sample_id: Name


class SetOperator(Command):
    command: Literal["operator"] = "operator"
    name: Name | None = None


class AddMeterReading(Command):
    command: Literal["meter"] = "meter"
    value: float
    result_id: Name | None = None


class SetTime(Command):
    command: Literal["time"] = "time"
    unix_time: float


class Estimate(Command):
    command: Literal["estimate"] = "estimate"
    factors: dict[Name, float | Name] = Field(default_factory=dict)
    sample_id: Name | None = None


class LoadModel(Command):
    command: Literal["load"] = "load"
    path: Text


class UnloadModel(Command):
    command: Literal["unload"] = "unload"
    name: Name


class LoadList(Command):
    command: Literal["list"] = "list"
    path: Text | None = None
    id_column: Name | None = None


class RecordFile(Command):
    """A file that the watched folder has read."""

    command: Literal["file"] = "file"
    seen_as: str
    capture: InstanceOf[Capture] | None  # None if it holds nothing to record
    sample_id: str | None
