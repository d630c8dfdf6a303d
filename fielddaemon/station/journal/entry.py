"""One line of the journal. `schema` explains the fields."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime


def new_id() -> str:
    """Random, so that stations cloned from one SD card never share an id."""
    return str(uuid.uuid4())


def as_utc(moment: datetime) -> str:
    """Times in this form sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def utc_now() -> str:
    return as_utc(datetime.now(UTC))


@dataclass(frozen=True, slots=True)
class Entry:
    kind: str
    id: str = field(default_factory=new_id)
    time: str = field(default_factory=utc_now)
    about: str | None = None
    key: str | None = None
    topic: str | None = None
    seq: int | None = None
    message: str | None = None
    detail: str = "{}"
    data: bytes = b""
