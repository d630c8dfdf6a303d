"""Spectra Vista's `.sig`. Paired header values are the reference's, then the target's."""

import re

import numpy as np
from numpy.typing import NDArray

from fielddaemon_drivers.files.spectrum import Floats, NoReflectance, Spectrum, degrees, position
from fielddaemon_drivers.files.text import columns, find, iso_time, number, split_at

# The file does not count its rows, but these models always reach this far.
_FULL_RANGE_MODELS, _FULL_RANGE_NM = r"\((HR-(?:1024|768|640)i?)\)", 2400


def recognises(head: bytes) -> bool:
    return head.startswith(b"/*** Spectra Vista")


def parse(content: bytes) -> Spectrum:
    header, body = split_at(content, r"data=[ \t]*\n")
    data = columns(body, 4)
    if find(header, _FULL_RANGE_MODELS) and data[0, -1] < _FULL_RANGE_NM:
        raise ValueError("it is cut short")
    kept, splices = _without_overlaps(data[0])
    wavelengths, reference, target, percent = data[:, kept]
    if not reference.any():
        raise NoReflectance("radiance with no white reference")
    cuts = re.findall(r"\d+", find(header, r"Overlap: Remove @ *(\d+,\d+)"))
    return Spectrum(
        "sig",
        wavelengths,
        (percent / 100).round(14),
        target,
        reference,
        time=iso_time(find(header, r"^time=(.*)").split(",")[-1].strip(), month_first=False),
        serial=find(header, r"^instrument= *\w+: *(\w+)"),
        position=position(_coordinate(header, "latitude"), _coordinate(header, "longitude")),
        splices=splices or tuple(map(float, cuts)),
    )


def _without_overlaps(wavelengths: Floats) -> tuple[NDArray[np.bool_], tuple[float, ...]]:
    """Where two detectors cover the same wavelengths, each keeps its own half, away from its noisy end."""
    joins = np.flatnonzero(np.diff(wavelengths) < 0) + 1
    if len(joins) > 2:
        raise ValueError("its wavelengths are out of order")
    kept, splices = np.ones(len(wavelengths), np.bool_), []
    for join in joins.tolist():
        kept[:join] &= wavelengths[:join] <= (wavelengths[join - 1] + wavelengths[join]) / 2
        splices.append(float(wavelengths[:join][kept[:join]].max(initial=0)))
        # Two bands almost on top of each other would make interpolation between detectors wild.
        kept[join:] &= wavelengths[join:] > splices[-1] + 1
    return kept, tuple(splices)


def _coordinate(header: str, name: str) -> float:
    written = find(header, rf"^{name}=.*?(\d+[.,]\d+[NSEW])[ ,]*$")
    return degrees(number(written[:-1])) * (-1 if written.endswith(("S", "W")) else 1)
