"""The continuous wavelet transform at one scale."""

import functools
from typing import Annotated

import numpy as np
import pywt
from pydantic import Field

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.base import Transformer, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.filter import Filter
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.grid import runs

_PRECISION = 10
# Those that Li et al. (2023) search.
WAVELETS = (
    *(f"db{order}" for order in range(2, 16)),
    *(f"coif{order}" for order in range(1, 6)),
    *(f"sym{order}" for order in range(2, 8)),
)


@functools.cache
def _integrated(name: str) -> tuple[Floats, Floats]:
    """The running integral of the wavelet, and where it is sampled."""
    try:
        wavelet = pywt.DiscreteContinuousWavelet(name)
    except ValueError:
        raise ModelError(f"There is no wavelet {name!r}: use a PyWavelets name, such as db4 or mexh.") from None
    *functions, points = wavelet.wavefun(_PRECISION)
    psi = functions[0] if isinstance(wavelet, pywt.ContinuousWavelet) else functions[1]
    if np.iscomplexobj(psi):
        raise ModelError(f"The wavelet {name} is complex: use a real one, such as db4 or mexh.")
    return np.cumsum(psi) * (points[1] - points[0]), points


class CWT(Transformer):
    """Takes the orthogonal wavelets that `pywt.cwt` refuses, as well as its real ones. `scale` is in bands.

    Each end of the spectrum, and of any gap, is extended with its last value: zeros would make false features.
    """

    wavelet: str = "db4"
    scale: Annotated[float, Field(ge=1, le=256)] = 4.0
    wavelengths: Wavelengths = None

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        integral, points = _integrated(self.wavelet)
        positions = np.arange(self.scale * (points[-1] - points[0]) + 1) / (self.scale * (points[1] - points[0]))
        samples = integral[positions[positions < len(integral)].astype(int)]
        taps = np.sqrt(self.scale) * np.diff(samples, prepend=0, append=0)
        bands = np.arange(len(self.grid_))[:, None]
        inputs = bands + np.arange(len(taps)) - (len(samples) + 1) // 2
        for run in runs(self.grid_):
            inputs[run] = np.clip(inputs[run], run.start, run.stop - 1)
        self.filter_ = Filter(inputs, bands, taps, len(bands))

    def forward(self, x: Values) -> Values:
        return self.filter_(x)
