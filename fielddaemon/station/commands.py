"""What the station can be told to do. Every source parses its commands here, for the one queue."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError

from fielddaemon.errors import UserError

MAX_BYTES = 4096

SampleId = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^\P{Cc}*$")]


class _Command(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class GetStatus(_Command):
    command: Literal["status"] = "status"


class TakeReference(_Command):
    command: Literal["reference"] = "reference"
    already_warm: bool = False


class Measure(_Command):
    command: Literal["measure"] = "measure"
    sample_id: SampleId | None = None


Command = GetStatus | TakeReference | Measure
_PARSER: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")])


def parse_command(raw: bytes) -> Command:
    if len(raw) > MAX_BYTES:
        raise UserError(f"The command is longer than {MAX_BYTES} bytes: shorten it.")
    try:
        return _PARSER.validate_json(raw)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][-1:] == ("sample_id",):
            raise UserError(
                "The sample ID cannot be used: give 1 to 200 characters of text, without tabs or line breaks."
            ) from error
        raise UserError(
            f'The command cannot be read ({first["msg"]}): send JSON such as {{"command": "status"}}.'
        ) from error
