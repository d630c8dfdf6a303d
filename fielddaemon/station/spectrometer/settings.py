"""The [spectrometer] section."""

from typing import Literal

from pydantic import Field

from fielddaemon.station.config.section import Host, Port, Section


class SpectrometerSettings(Section):
    host: Host
    port: Port = 8080
    warmup_minutes: float = Field(default=15, ge=0, le=1440)
    reference_minutes: float | None = Field(default=None, gt=0, le=1440)  # by default, as suits the subject
    # The instrument averages these into one acquisition. Dark and white enter every result, so they get more.
    scans: int = Field(default=10, ge=1, le=1000)
    reference_scans: int = Field(default=25, ge=1, le=1000)
    # The vendor's documents disagree; see fielddaemon_drivers.fieldspec.dark_corrected.
    drift_sign: Literal[-1, 1] = -1
