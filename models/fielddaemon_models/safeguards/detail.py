"""What a spectrum holds that the training spectra do not explain, and what that does to one model's value.

Noise, rounding, a coarse grid, a shifted wavelength scale and another instrument all leave a remainder once the
training spectra's principal components are taken out. That remainder is split by wavelength and by scale (a Haar
transform), and each part is weighed by how far it moves this model's value. So nothing here knows a kind of
spoiling or a recipe by name.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, in_16_bits, in_32_bits
from fielddaemon_models.graph.tensor import Values, alongside, dot_rows
from fielddaemon_models.numerics.folds import held_out_masks

# Turns a disturbance into the square of the interval's reach.
DISTURBANCE_WEIGHT = 3.0
_COMPONENTS = 32
_ROWS_EXAMINED = 600
_WIDEST_SCALE_NM = 100.0
_WINDOWS = 10
# Each scale of each window is probed in this many spectra, with a disturbance of this share of their level.
_PROBES, _PROBE_SIZE = 10, 0.003
# What this share of the training spectra keep below is usual.
_USUAL = 0.95
# Noise is filtered beyond that of the noisiest training spectrum, held within these multiples of the usual.
_NOISE_ALLOWED = 1.5, 10
_FOLDS = 5


class Signs(NamedTuple):
    # The variance that the remainder adds to each of the model's values, beyond what it adds for training spectra.
    disturbance: Values
    # The mean square of the standardised principal scores, where 1 is what 19 training spectra in 20 keep below.
    strangeness: Values
    # The share of the finest detail that was taken out as noise.
    filtered: Values = 0


class _Components:
    def __init__(self, spectra: Floats, count: int) -> None:
        self.mean = in_32_bits(spectra.mean(axis=0))
        centred = spectra - self.mean
        squares, mixes = np.linalg.eigh(centred @ centred.T)
        floor = 1e-10 * len(spectra) * (self.mean @ self.mean) + 1e-30
        squares, mixes = np.maximum(squares[-count:], floor), mixes[:, -count:]
        self.axes, self.variances = in_16_bits(centred.T @ mixes / np.sqrt(squares)), squares / len(spectra)

    def split(self, spectra: Values) -> tuple[Values, Values]:
        centred = spectra - self.mean
        scores = centred @ self.axes
        return scores, centred - self.rebuild(scores)

    def rebuild(self, scores: Values) -> Values:
        return dot_rows(scores, alongside(scores, self.axes), len(self.axes))

    def distance(self, scores: Values) -> Values:
        return (scores * scores) @ (1 / self.variances / len(self.variances))[:, None]


class _NoiseMeter:
    """The variance of band-to-band noise, beyond what training spectra have. It is read where they are smoothest."""

    def __init__(self, spectra: Floats) -> None:
        self._order = min(4, spectra.shape[1] - 1)
        roughness = self._roughness(spectra)
        usual = np.convolve(np.pad(np.median(roughness, axis=0), 2, mode="symmetric"), np.full(5, 0.2), mode="valid")
        precision = 1 / (usual + 1e-10 * np.mean(spectra[0] ** 2) + 1e-30)
        self._weights = in_32_bits(precision / precision.sum())[:, None]
        noise = roughness @ self._weights
        self._allowed = float(np.clip(noise.max(), *np.multiply(_NOISE_ALLOWED, np.quantile(noise, _USUAL))))

    def _roughness(self, spectra: Values) -> Values:
        for _ in range(self._order):
            spectra = spectra[:, 1:] - spectra[:, :-1]
        return spectra * spectra / math.comb(2 * self._order, self._order)

    def __call__(self, spectra: Values) -> Values:
        return np.maximum(self._roughness(spectra) @ self._weights - self._allowed, 0)


class Detail:
    """Fitted to cleaned training spectra. `held_out` has their signs, each from components fitted without it."""

    def __init__(
        self, spectra: Floats, grid: Floats, units: Indices, predict: Callable[[Floats], Floats], seed: int
    ) -> None:
        step = float(np.median(np.diff(grid))) if len(grid) > 1 else _WIDEST_SCALE_NM
        self._levels = min(max(round(np.log2(_WIDEST_SCALE_NM / step)), 1), len(grid).bit_length() - 1)
        examined = slice(None, None, 1 + len(spectra) // _ROWS_EXAMINED)
        count = max(1, min(_COMPONENTS, len(np.unique(units[examined])) // 3, len(grid) // 3))
        self._components = _Components(spectra[examined], count)
        self._noise = _NoiseMeter(spectra[examined])
        distance, energy = np.empty((len(spectra), 1)), np.empty_like(self._energy(spectra))
        for held in held_out_masks(units, _FOLDS, seed):
            components = _Components(spectra[~held][examined], count)
            scores, remainder = components.split(spectra[held])
            distance[held], energy[held] = components.distance(scores), self._energy(remainder)
        self._sensitivity = in_32_bits(self._probe(spectra, predict, np.random.default_rng(seed)))
        self._usual_disturbance = np.quantile(energy @ self._sensitivity, _USUAL, axis=0)
        self._usual_distance = float(np.quantile(distance, _USUAL)) + 1e-30
        # The two finest scales are the first three quarters of the coefficients.
        self._remainder_variance = float(np.median(energy[:, : 1 + 3 * len(grid) // 4].mean(axis=1))) + 1e-30
        self.held_out = Signs(self._disturbance(energy), distance / self._usual_distance)

    def examine(self, spectra: Values) -> tuple[Values, Signs]:
        """The spectra less their noise, where they have more than the training spectra, and their signs."""
        scores, remainder = self._components.split(spectra)
        strangeness = self._components.distance(scores) / self._usual_distance
        # Strange leaves really do vary more along the components, so less of that variation is noise.
        noise = self._noise(spectra) / np.maximum(strangeness, 1)
        # A Wiener filter: each part shrinks by the share of its variance that is noise.
        in_scores = self._components.rebuild(scores * noise / (noise + self._components.variances))
        removed = noise / (noise + self._remainder_variance)
        # The filter takes signal away with the noise, so the disturbance falls more slowly than the noise does.
        disturbance = self._disturbance(self._energy(remainder)) * np.sqrt(1 - removed)
        return spectra - in_scores - remainder * removed, Signs(disturbance, strangeness, removed)

    def _disturbance(self, energy: Values) -> Values:
        return np.maximum(energy @ self._sensitivity - self._usual_disturbance, 0)

    def _energy(self, remainder: Values) -> Values:
        """The squared Haar coefficients: differences of neighbours, then of pairs and so on, and last the sums."""
        parts = []
        for _ in range(self._levels):
            even, odd = remainder[:, :-1:2], remainder[:, 1::2]
            parts.append((even - odd) * 0.5**0.5)
            remainder = (even + odd) * 0.5**0.5
        coefficients = np.hstack([*parts, remainder])
        return coefficients * coefficients

    def _probe(self, spectra: Floats, predict: Callable[[Floats], Floats], random: np.random.Generator) -> Floats:
        """For each Haar coefficient, the value's variance for a unit variance in it, averaged over its window."""
        size = _PROBE_SIZE * np.abs(spectra).mean() + 1e-30
        probed = spectra[random.integers(len(spectra), size=_PROBES)]
        before, sensitivities = predict(probed), []
        wavelets = [np.repeat([1, -1], 2**level) for level in range(self._levels)] + [np.ones(2**self._levels)]
        for wavelet in wavelets:
            count = spectra.shape[1] // len(wavelet)
            windows = np.arange(count) * min(_WINDOWS, count) // count
            inside = windows == np.arange(windows[-1] + 1)[:, None, None]
            waves = np.kron(random.choice([-1, 1], (_PROBES, count)) * inside, wavelet / len(wavelet) ** 0.5)
            waves = np.pad(waves, [(0, 0), (0, 0), (0, spectra.shape[1] - waves.shape[2])])
            moved = predict(np.vstack(probed + size * waves)).reshape(-1, *before.shape) - before
            sensitivities.append((np.mean(moved**2, axis=1) / size**2 / np.bincount(windows)[:, None])[windows])
        return np.concatenate(sensitivities)
