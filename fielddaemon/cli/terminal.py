"""Users' IDs and file names can hold control characters, which a terminal would obey."""

import re
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class VisibleControls:
    """A stream that spells them out, in the way of JSON, so that JSON stays valid. Tabs and line ends pass."""

    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def write(self, text: str) -> int:
        self.unfiltered.write(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


def unfiltered(stream: TextIO) -> TextIO:
    """For the program's own control characters."""
    return getattr(stream, "unfiltered", stream)
