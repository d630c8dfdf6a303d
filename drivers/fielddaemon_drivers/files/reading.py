"""Open one file, whatever its format."""

import codecs
import os
import re
from pathlib import Path

import numpy as np

from fielddaemon_drivers.files import asd, sed, sig, viewspec
from fielddaemon_drivers.files.spectrum import DamagedFile, NoReflectance, NotASpectrumFile, Spectrum, check_grid

LARGEST_FILE = 16 * 2**20
_HEAD_BYTES = 1024
_FORMATS = (asd, viewspec, sed, sig)
_SUFFIX = re.compile(r"\.(asd|sed|sig|\d{3})", re.IGNORECASE)
_OPENINGS = (b"ASD", b"as", b"/*** Spectra Vista", b"Comment:")


def read_file(path: str | Path) -> Spectrum:
    """The file's reflectance. Raises NotASpectrumFile, DamagedFile, NoReflectance, or OSError."""
    try:
        # Zeros in a reference, and any bits at all in a damaged file, are expected.
        with np.errstate(all="ignore"):
            return _read(Path(path))
    except NotASpectrumFile:
        raise NotASpectrumFile(f"{path} is not a spectrum file: give an ASD, .sed or .sig file.") from None
    except NoReflectance as held:
        raise NoReflectance(f"{path} holds {held}, not reflectance: leave it out, or measure again.") from None
    except ValueError as cause:
        raise DamagedFile(f"{path} is damaged or incomplete ({cause}): copy it again, or leave it out.") from cause


def _read(path: Path) -> Spectrum:
    with path.open("rb", buffering=0) as file:
        head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        form = next((each for each in _FORMATS if each.recognises(head)), None)
        if form is None:
            if _SUFFIX.fullmatch(path.suffix) and _barely_begun(head):
                raise ValueError("it is cut short")
            raise NotASpectrumFile
        if os.fstat(file.fileno()).st_size > LARGEST_FILE:
            raise ValueError(f"it is over {LARGEST_FILE >> 20} MiB")
        spectrum: Spectrum = form.parse(head + file.readall())
    check_grid(spectrum.wavelengths)
    known = np.isfinite(spectrum.reflectance)
    if not known.all():
        spectrum.reflectance[~known] = np.nan
        if not known.any():
            raise ValueError("it holds no numbers")
    return spectrum


def _barely_begun(head: bytes) -> bool:
    """Empty, all zeros, or too short to be recognised: what an interrupted copy leaves."""
    start = head.rstrip(b"\0")
    return any(opening.startswith(start[: len(opening)]) for opening in _OPENINGS) and len(start) < 200
