"""A [factors.NAME] section."""

from pydantic import Field, field_validator

from fielddaemon.station.config.section import Section


class FactorSettings(Section):
    topic: str | None = Field(default=None, min_length=1)  # without one, the factor is entered by hand
    field: str | None = None  # where the message is a JSON object; a.b reaches into a nested one
    stale_minutes: float = Field(default=60, gt=0)

    @field_validator("topic")
    @classmethod
    def _names_one_sensor(cls, topic: str) -> str:
        if set(topic) & set("+#\0"):
            raise ValueError("write one whole topic, without + or #")
        return topic
