"""The [measuring] section."""

from pydantic import Field

from fielddaemon.station.config.section import ConfigPath, Section
from fielddaemon.station.procedure.subjects import Subject


class MeasuringSettings(Section):
    subject: Subject = "leaf"
    positions: int = Field(default=1, ge=1, le=20)
    sample_list: ConfigPath | None = None
    id_column: str | None = None
    panel_file: ConfigPath | None = None
    every_seconds: float | None = Field(default=None, ge=0.1, le=86400)
