"""Wavelet shrinkage (Donoho and Johnstone 1994)."""

import functools
from typing import Annotated

import numpy as np
import pywt
from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Count, Transformer, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.filter import Filter
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.grid import runs

# The median size of a standard normal number.
_MEDIAN_NORMAL = 0.6745


class WaveletDenoising(Transformer):
    """Decomposes each unbroken stretch to `levels`, soft-thresholds the details, and reconstructs it.

    Without `threshold`, it is √(2 ln bands) times the noise, as read from the training spectra's finest details.
    """

    wavelet: str = "sym8"
    levels: Annotated[Count, Field(le=12)] = 4
    threshold: Annotated[float, Field(ge=0)] | None = None
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise ModelError(f"There is no discrete wavelet {self.wavelet!r}: use a PyWavelets name, such as sym8.")
        self.stretches_ = [(run, _details(self.wavelet, self.levels, run.stop - run.start)) for run in runs(self.grid_)]
        finest = [details[0][0](x[:, run]) for run, details in self.stretches_ if details]
        noise = np.median(np.abs(np.hstack(finest))) / _MEDIAN_NORMAL if finest else 0.0
        self.threshold_ = noise * np.sqrt(2 * np.log(x.shape[1])) if self.threshold is None else self.threshold

    def forward(self, x: Values) -> Values:
        parts = []
        for run, details in self.stretches_:
            part = stretch = x[:, run]
            # Soft thresholding takes from each detail the part of it that lies within the threshold.
            for analyse, rebuild in details:
                part = part - rebuild(np.minimum(np.maximum(analyse(stretch), -self.threshold_), self.threshold_))
            parts.append(part)
        return np.hstack(parts)


@functools.lru_cache(maxsize=16)
def _details(wavelet: str, levels: int, bands: int) -> list[tuple[Filter, Filter]]:
    """For each level, finest first: the filter that gives its details, and the one that rebuilds their share."""
    levels = min(levels, pywt.dwt_max_level(bands, wavelet))
    responses = pywt.wavedec(np.eye(bands), wavelet, level=levels)
    filters = []
    for level in range(levels, 0, -1):
        count = responses[level].shape[1]
        impulses = [np.zeros((count, each.shape[1])) for each in responses]
        impulses[level] = np.eye(count)
        filters.append((_as_filter(responses[level]), _as_filter(pywt.waverec(impulses, wavelet)[:, :bands])))
    return filters


def _as_filter(matrix: Floats) -> Filter:
    stored = matrix != 0
    stored[-1, -1] = True  # fixes the filter's width
    inputs, outputs = np.nonzero(stored)
    return Filter(inputs, outputs, matrix[stored], len(matrix))
