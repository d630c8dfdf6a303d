"""What a model file says about itself. Fields added later need defaults, so that older files still open."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from fielddaemon_models.arrays import Floats

FORMAT_VERSION = 1
FORMAT_KEY = "fielddaemon.format_version"
INFO_KEY = "fielddaemon.info"
# The last entry of the metadata, so that its value is the file's last bytes.
SEAL_KEY = "fielddaemon.sha256"
SEAL_LENGTH = 64

OUTPUTS = ["value", "low", "high", "distance"]
# In standard deviations of the target. A wider interval says less than the range of the training values does.
USEFUL_WIDTH = 4.0


def sealed(content: bytes) -> bytes:
    """The file with its last bytes replaced by the hash of all before them."""
    body = content[:-SEAL_LENGTH]
    return body + hashlib.sha256(body).hexdigest().encode()


class Scores(BaseModel):
    """Agreement between predictions and reference values that the model had not seen."""

    samples: int
    r2: float
    r: float
    rmse: float
    mae: float
    mape: float | None
    bias: float
    rpd: float | None
    # With 95% confidence, given how few samples or groups there were.
    r2_range: tuple[float, float] | None = None
    rmse_range: tuple[float, float] | None = None

    def __str__(self) -> str:
        return f"R² {self.r2:.3f}, RMSE {self.rmse:.3g}"

    def with_ranges(self, unit: str = "") -> str:
        figures = f"{self} {unit}".rstrip()
        if not self.r2_range or not self.rmse_range:
            return figures
        (least_r2, most_r2), (least, most) = self.r2_range, self.rmse_range
        return f"{figures} (95% ranges: R² {least_r2:.2f} to {most_r2:.2f}, RMSE {least:.3g} to {most:.3g})"


class Factor(BaseModel):
    """A named input. Text is given to the graph as its position in `levels`."""

    name: str
    levels: list[str] = []
    # The least and the greatest number in training.
    range: tuple[float, float] | None = None

    def spanning(self, values: Floats) -> "Factor":
        return self if self.levels else self.model_copy(update={"range": (float(values.min()), float(values.max()))})

    def remark(self, given: float | str) -> str:
        """In words, if training saw nothing like this value."""
        code = self.encode([given])[0]
        if self.levels and code < 0:
            return f"{self.name} is {given!r}, and training had only {', '.join(self.levels)}"
        if self.range and (code < self.range[0] or code > self.range[1]):
            return f"{self.name} is {code:g}, and training had {self.range[0]:.4g} to {self.range[1]:.4g}"
        return ""

    def encode(self, values: Sequence[float | str]) -> list[float]:
        if not self.levels:
            return [float(value) for value in values]
        codes = {"": math.nan} | {level.casefold(): code for code, level in enumerate(self.levels)}
        return [codes.get(str(value).strip().casefold(), -1) for value in values]


class SelfTest(BaseModel):
    """A training row, and the outputs that the fitted estimators gave for it."""

    # Only the inputs that the graph reads.
    inputs: list[float]
    outputs: list[float]
    tolerance: float


class ModelInfo(BaseModel):
    name: str
    target: str
    unit: str
    # The graph's input columns are either wavelengths or factors.
    wavelengths: list[float] = []
    factors: list[Factor] = []
    # The stretches of input columns that the graph reads, each as [start, stop).
    reads: list[tuple[int, int]]
    # How many values reach the regressor, and their wavelengths.
    features: int
    bands: list[float] = []
    panel_calibrated: bool = False
    # A wider interval than this is flagged.
    widest_useful: float | None = None
    recipe: dict[str, Any]
    validation: Scores
    validation_method: str
    test: Scores | None = None
    # How the test set was chosen.
    test_method: str = ""
    has_skill: bool
    samples: int
    # With repeat scans counted once.
    distinct_samples: int | None = None
    # How many rows are in neither the model nor its figures, for each reason.
    left_out: dict[str, int] = {}
    data_sha256: str
    seed: int
    versions: dict[str, str]
    self_test: SelfTest

    @property
    def samples_in_words(self) -> str:
        if self.distinct_samples in (None, self.samples):
            return f"{self.samples} samples"
        return f"{self.samples} rows of {self.distinct_samples} samples"


def left_out_in_words(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{count} row{'s' * (count != 1)} {reason}" for reason, count in counts.items())
