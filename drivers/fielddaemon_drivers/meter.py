"""Finding a chlorophyll meter's reading in a line of text.

No meter's wire format is known to us, so the pattern is the owner's to give, and none has met a real meter.
"""

import re

NUMBER_ALONE = r"^(-?\d+(?:[.,]\d+)?)$"


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Raises ValueError with the remedy."""
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"write a valid regular expression ({error})") from error
    if compiled.groups != 1 and "value" not in compiled.groupindex:
        raise ValueError("put one pair of brackets around the number, or name them as (?P<value>...)")
    return compiled


def find_reading(pattern: re.Pattern[str], line: str) -> float | None:
    found = pattern.search(line)
    text = (found[pattern.groupindex.get("value", 1)] or "").strip() if found else ""
    return float(text.replace(",", ".")) if re.fullmatch(r"[+-]?\d{1,9}([.,]\d*)?", text) else None
