"""From a file in the watched folder to a result."""

import hashlib
import logging
from pathlib import Path

from fielddaemon.station.commands import TakeFile
from fielddaemon.station.journal.scans import MeasurementDetail, pack_curve, unpack_curve
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.checks import check_detectors
from fielddaemon.station.procedure.readings import Curve, Fault
from fielddaemon.station.samples.recorder import Capture, Recorder
from fielddaemon.station.sources.folder import seen_as
from fielddaemon.station.sources.settings import FolderSettings
from fielddaemon_drivers.files import DamagedFile, NoReflectance, NotASpectrumFile, read_file

_NOTHING = Reply(ok=True, text="")  # without words, so the operator hears nothing

log = logging.getLogger(__name__)


class Files:
    def __init__(self, settings: FolderSettings, journal: Journal, recorder: Recorder) -> None:
        self._settings = settings
        self._journal = journal
        self._recorder = recorder

    def take(self, command: TakeFile) -> Reply:
        path = Path(command.path)
        try:
            capture = self._read(path)
        except FileNotFoundError:
            return _NOTHING
        except NotASpectrumFile:
            log.info("Passed over %s, which is not an instrument file.", self._name(path))
            capture = None
        except (DamagedFile, NoReflectance, OSError) as error:
            if not command.last_try and not isinstance(error, NoReflectance):
                return _NOTHING
            capture = self._unusable(path, error, command.seen_as)
        if not path.exists() or seen_as(command.path, path.stat()) != command.seen_as:
            return _NOTHING  # it is being written after all
        fresh = capture is not None and not self._journal.by_key(capture.key or "")
        with self._journal.transaction(synced=fresh):
            self._journal.remember(command.seen_as, True)
            if capture and fresh:
                return self._recorder.record(capture, _sample_id(path) if self._settings.ids == "file" else None)
        return _NOTHING

    def _read(self, path: Path) -> Capture:
        spectrum = read_file(path)
        data = pack_curve(Curve(spectrum.wavelengths, spectrum.reflectance))
        fields: dict[str, object] = {"file": self._name(path), "file_time": spectrum.time or None}
        return Capture(
            unpack_curve(data),  # the models get exactly what is kept
            check_detectors(spectrum),
            MeasurementDetail(),
            data,
            spectrum.splices,
            fields | (vars(spectrum.position) if spectrum.position else {}),
            # By the spectrum itself, so that a file that is renamed, copied or touched is not taken again.
            key=f"spectrum:{hashlib.sha256(data + spectrum.time.encode()).hexdigest()}",
        )

    def _unusable(self, path: Path, error: Exception, key: str) -> Capture:
        reason = str(error)
        if isinstance(error, OSError):
            reason = f"{path} cannot be read ({error.strerror}): let the station's user read it, and save it again."
        reason = _printable(reason.replace(str(path), f"The file {path.name}"))
        fault = Fault("no_reflectance" if isinstance(error, NoReflectance) else "damaged_file", reason)
        return Capture(None, [fault], MeasurementDetail(), b"", fields={"file": self._name(path)}, key=key)

    def _name(self, path: Path) -> str:
        return _printable(path.relative_to(self._settings.path).as_posix())


def _sample_id(path: Path) -> str:
    """Old ASD files are told apart by a numbered extension."""
    return _printable(path.name if path.suffix[1:].isdecimal() else path.stem)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name)
