"""The [gps] and [folder] sections, and what [meter] has in common with the first."""

from typing import Literal

from pydantic import Field

from fielddaemon.station.config.section import ConfigPath, Section


class PortSettings(Section):
    port: ConfigPath | None = None
    baud: int = Field(default=9600, ge=50, le=4_000_000)
    framing: str = Field(default="8N1", pattern=r"^[5-8][NEO][12]$")


class GpsSettings(PortSettings):
    port: ConfigPath


class FolderSettings(Section):
    path: ConfigPath
    # `file`: the file's name. `station`: the sample that is next, as for the FieldSpec.
    ids: Literal["file", "station"] = "file"
    settle_seconds: float = Field(default=2, gt=0, le=3600)
