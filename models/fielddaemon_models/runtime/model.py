"""A loaded model file."""

import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError

from fielddaemon_models.arrays import Floats
from fielddaemon_models.errors import ModelError
from fielddaemon_models.grid import WIDEST_STEP_NM, Resampler
from fielddaemon_models.runtime.info import FORMAT_KEY, FORMAT_VERSION, INFO_KEY, OUTPUTS, ModelInfo, sealed

# onnxruntime reports home unless told otherwise before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

LARGEST_FILE = 128 * 2**20
# onnxruntime works out a graph's constants at load, and holds every step of that at once. For a larger file this
# would not fit a station's memory, so they are worked out at each call instead, which adds a few milliseconds.
_LARGEST_PREPARED = 600 * 2**10
# Keeps the graph's intermediate arrays within the processor's cache, however long the table.
ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Predictions:
    """One entry a row. Where the value is withheld it is NaN, like its interval, and a flag says why."""

    value: Floats
    low: Floats
    high: Floats
    flags: list[tuple[str, ...]]
    # For people: which factors lie outside what training saw. Empty where none does.
    remarks: list[str]

    def __getitem__(self, rows: slice) -> "Predictions":
        return Predictions(self.value[rows], self.low[rows], self.high[rows], self.flags[rows], self.remarks[rows])


class Model:
    def __init__(self, content: bytes, source: str = "The model") -> None:
        """Open a model file's bytes and run its self-test. `source` names it in errors."""
        damaged = ModelError(f"{source} is damaged or is not a model file: copy it again, or train it again.")
        options = onnxruntime.SessionOptions()
        # The graphs are small: a thread pool would only spin, and an arena only hold memory.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        if len(content) > _LARGEST_PREPARED:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
            metadata = self._session.get_modelmeta().custom_metadata_map
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise damaged from error
        version = metadata.get(FORMAT_KEY)
        if version is None:
            raise ModelError(f"{source} is not a fielddaemon model: use a file made by `fielddaemon train`.")
        if version.isdecimal() and int(version) > FORMAT_VERSION:
            raise ModelError(
                f"{source} has model format {version}, newer than this fielddaemon's {FORMAT_VERSION}: "
                "upgrade fielddaemon."
            )
        if sealed(content) != content:
            raise damaged
        try:
            self.info = ModelInfo.model_validate_json(metadata.get(INFO_KEY, ""))
        except ValidationError as error:
            raise damaged from error
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.columns = tuple(f"pred_{self.info.name}{end}" for end in ("", "_low", "_high"))
        self._input = self._session.get_inputs()[0].name
        self._wavelengths = np.array(self.info.wavelengths)
        self._reads = np.concatenate([np.arange(*stretch) for stretch in self.info.reads])
        self._last_grid: tuple[bytes, Resampler | None] = (self._wavelengths.tobytes(), None)
        if not self._passes_self_test():
            raise ModelError(f"{source} fails its self-test on this computer: reinstall onnxruntime.")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            if Path(path).stat().st_size > LARGEST_FILE:
                raise ModelError(f"{path} is over 128 MiB, so it is not a model file: check the path.")
            content = Path(path).read_bytes()
        except OSError as error:
            raise ModelError(f"Cannot read the model {path} ({error.strerror}): check the path.") from error
        return cls(content, str(path))

    @property
    def range_nm(self) -> str:
        """The wavelengths that a spectrum must cover, in words."""
        nm = self._wavelengths[self._reads]
        stretches = np.split(nm, np.flatnonzero(np.diff(nm) > WIDEST_STEP_NM) + 1)
        return ", ".join(f"{each[0]:g}-{each[-1]:g}" if len(each) > 1 else f"{each[0]:g}" for each in stretches) + " nm"

    def check_covers(self, wavelengths: Floats) -> None:
        """Raise ModelError unless spectra on this grid can be given to the model."""
        self._resampler(wavelengths)

    def predict(self, reflectance: Floats, wavelengths: Floats) -> Predictions:
        """Predict from reflectance as a fraction, one row a spectrum, on any rising grid that covers the model's."""
        resample = self._resampler(wavelengths)
        spectra = np.atleast_2d(np.asarray(reflectance, dtype=np.float64))
        if spectra.shape[1] != len(wavelengths):
            raise ModelError(f"The spectra have {spectra.shape[1]} bands but {len(wavelengths)} wavelengths.")
        return self._predict(resample(spectra) if resample else spectra, [""] * len(spectra))

    def predict_factors(self, columns: Mapping[str, Sequence[float | str]]) -> Predictions:
        """Predict from a column of values for each factor. Text that training never saw is outside the domain."""
        missing = [factor.name for factor in self.info.factors if factor.name not in columns]
        if missing or not self.info.factors:
            raise ModelError(f"The model {self.info.name} needs {', '.join(missing) or 'spectra'} as input.")
        inputs = [factor.encode(columns[factor.name]) for factor in self.info.factors]
        said = zip(*(map(factor.remark, columns[factor.name]) for factor in self.info.factors), strict=True)
        remarks = ["; ".join(filter(None, each)) for each in said]
        return self._predict(np.array(inputs, dtype=np.float64).T.copy(), remarks)

    def _resampler(self, wavelengths: Floats) -> Resampler | None:
        grid = np.asarray(wavelengths, dtype=np.float64)
        if self.info.factors:
            raise ModelError(f"The model {self.info.name} takes factors, not spectra: use another model.")
        key, resampler = self._last_grid
        if grid.tobytes() == key:
            return resampler
        if not len(grid) or not (np.diff(grid) > 0).all():
            raise ModelError(f"The model {self.info.name} needs spectra with rising wavelengths in nm.")
        resampler = Resampler(grid, self._wavelengths)
        lacking = self._wavelengths[self._reads[~resampler.covered[self._reads]]]
        if len(lacking):
            raise ModelError(
                f"The model {self.info.name} needs {self.range_nm} in steps of at most {WIDEST_STEP_NM:g} nm, but "
                f"the spectra ({grid[0]:g}-{grid[-1]:g} nm) lack {len(lacking)} bands from {lacking[0]:g} to "
                f"{lacking[-1]:g} nm: train a model on the range that they have."
            )
        self._last_grid = (grid.tobytes(), resampler)
        return resampler

    def _run(self, inputs: Floats) -> list[Floats]:
        if len(inputs) <= ROWS_AT_ONCE:
            return self._session.run(OUTPUTS, {self._input: inputs})  # type: ignore[no-any-return]
        parts = [self._run(inputs[row : row + ROWS_AT_ONCE]) for row in range(0, len(inputs), ROWS_AT_ONCE)]
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def _predict(self, inputs: Floats, remarks: list[str]) -> Predictions:
        if not len(inputs):
            return Predictions(np.empty(0), np.empty(0), np.empty(0), [], [])
        value, low, high, distance = self._run(inputs)
        always = () if self.info.has_skill else ("no_skill",)
        widest = self.info.widest_useful or math.inf
        flags: list[tuple[str, ...]] = []
        for row, (width, far) in enumerate(zip((high - low).tolist(), distance.tolist(), strict=True)):
            if width == width:  # not NaN
                unusual = ("unusual",) if far > 1 or remarks[row] else ()
                flags.append(unusual + (always or (("wide_interval",) if width > widest else ())))
            elif np.isfinite(inputs[row, self._reads]).all():
                flags.append(("outside_domain", *always))
            else:
                flags.append(("missing_values", *always))
        return Predictions(value, low, high, flags, remarks)

    def _passes_self_test(self) -> bool:
        test = self.info.self_test
        inputs = np.zeros((1, len(self.info.wavelengths or self.info.factors)))
        inputs[0, self._reads] = test.inputs
        outputs = np.concatenate(self._run(inputs)[:3])
        return bool(np.allclose(outputs, test.outputs, rtol=0, atol=test.tolerance))
