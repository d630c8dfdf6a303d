"""What a model file says about itself. Fields added later need defaults, so that older files still open."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

FORMAT_VERSION = 1
FORMAT_KEY = "fielddaemon.format_version"
INFO_KEY = "fielddaemon.info"
# The last entry of the metadata, so that its value is the file's last bytes.
SEAL_KEY = "fielddaemon.sha256"
SEAL_LENGTH = 64

OUTPUTS = ["value", "low", "high", "distance"]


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

    def __str__(self) -> str:
        return f"R² {self.r2:.3f}, RMSE {self.rmse:.3g}"


class Factor(BaseModel):
    """A named input. Text is given to the graph as its position in `levels`."""

    name: str
    levels: list[str] = []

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
    recipe: dict[str, Any]
    validation: Scores
    validation_method: str
    test: Scores | None = None
    has_skill: bool
    samples: int
    data_sha256: str
    seed: int
    versions: dict[str, str]
    self_test: SelfTest
