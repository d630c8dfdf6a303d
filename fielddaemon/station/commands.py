"""What the station can be told to do. Every source parses its commands here, for the one queue."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from fielddaemon.errors import UserError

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


class Move(Command):
    command: Literal["skip", "back"]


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


class TakeFile(Command):
    """Only the watched folder gives this."""

    command: Literal["file"] = "file"
    path: str
    seen_as: str
    last_try: bool


FOR_ANYONE = (
    GetStatus | TakeReference | CheckPanel | Measure | Step | Retake | Undo | Relabel | AddNote | Move | SetNext
) | (SetOperator | AddMeterReading | SetTime | Estimate)
# These choose among the station's files, so they come only from its own computer.
_FOR_CTL = LoadModel | UnloadModel | LoadList
_PARSER: TypeAdapter[Any] = TypeAdapter(Annotated[FOR_ANYONE | _FOR_CTL, Field(discriminator="command")])
_TEXT_FIELDS = {"sample_id": "sample ID", "name": "name", "text": "note", "id": "command's id"}


def parse_command(raw: bytes, local: bool = False) -> Command:
    if len(raw) > MAX_BYTES:
        raise UserError(f"The command is longer than {MAX_BYTES} bytes: shorten it.")
    try:
        command: Command = _PARSER.validate_json(raw)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][1]) if len(first["loc"]) > 1 else ""
        if field in _TEXT_FIELDS and first["type"] != "extra_forbidden":
            raise UserError(
                f"The {_TEXT_FIELDS[field]} cannot be used: give 1 to {1000 if field == 'text' else 200} "
                "characters of text, without tabs or line breaks."
            ) from error
        cause = f"{field}: {first['msg']}" if field else "it names no known command"
        raise UserError(f'The command cannot be read ({cause}): send JSON such as {{"command": "status"}}.') from error
    if not local and isinstance(command, _FOR_CTL):
        raise UserError(f"{command.command} works only on the station's own computer: use fielddaemon ctl there.")
    return command
