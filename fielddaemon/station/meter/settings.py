"""The [meter] section."""

from typing import Self

from pydantic import field_validator, model_validator

from fielddaemon.station.sources.settings import PortSettings
from fielddaemon_drivers.meter import NUMBER_ALONE, compile_pattern


class MeterSettings(PortSettings):
    name: str = "SPAD meter"
    unit: str = "SPAD"
    lowest: float = 0
    highest: float = 99.9
    comes_first: bool = False
    model: str | None = None  # that predicts what the meter measures, where its target and unit do not show it
    pattern: str = NUMBER_ALONE

    @field_validator("pattern")
    @classmethod
    def _finds_a_number(cls, pattern: str) -> str:
        compile_pattern(pattern)
        return pattern

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.lowest >= self.highest:
            raise ValueError("set lowest below highest")
        return self
