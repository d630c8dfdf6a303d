"""Position and time from a GPS receiver's NMEA 0183 sentences."""

import math
from dataclasses import dataclass

import pynmea2


@dataclass(frozen=True)
class Fix:
    latitude: float  # degrees north
    longitude: float  # degrees east
    altitude_m: float | None
    unix_time: float | None


class Receiver:
    """RMC sentences give the date, and GGA the altitude. Either alone gives a position."""

    def __init__(self) -> None:
        self._altitude_m: float | None = None

    def read(self, line: str) -> Fix | None:
        """None for any other sentence, one that fails its checksum, or one without a satellite fix."""
        if line[3:6] not in ("RMC", "GGA"):
            return None
        try:
            sentence = pynmea2.parse(line, check=True)
            if not (sentence.is_valid and sentence.lat and sentence.lon and sentence.lat_dir and sentence.lon_dir):
                self._altitude_m = None
                return None
            unix_time = None
            if sentence.sentence_type == "GGA":
                altitude = math.nan if sentence.altitude is None else float(sentence.altitude)
                self._altitude_m = altitude if math.isfinite(altitude) else None
            else:
                unix_time = sentence.datetime.timestamp()
            latitude, longitude = round(sentence.latitude, 7), round(sentence.longitude, 7)
        except (ValueError, TypeError, AttributeError):
            return None
        on_earth = abs(latitude) <= 90 and abs(longitude) <= 180
        return Fix(latitude, longitude, self._altitude_m, unix_time) if on_earth else None
