"""Add plain arithmetic on some bands to a model file. Nothing is known of the samples that it was meant for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.draft import Draft
from fielddaemon_models.graph.outputs import gated
from fielddaemon_models.graph.tensor import Values, row_mean
from fielddaemon_models.runtime.info import ModelInfo, SelfTest, stretches

# Mean reflectance over the bands that are read. Beyond these lie an empty clip and a white panel.
_DARKEST, _BRIGHTEST = 0.005, 0.8
# A grey panel is flat. Over this many nm and bands, no sample varies by less than this share of its mean.
_WIDE_NM, _MANY_BANDS, _FLATTEST = 500.0, 10, 0.01
# The outline of a green leaf, as nm and reflectance. It is only an input for self-tests.
_LEAF = np.array(
    [
        [400, 500, 550, 670, 700, 750, 800, 1300, 1450, 1660, 1850, 1930, 2220, 2500],
        [0.04, 0.05, 0.13, 0.04, 0.14, 0.44, 0.47, 0.42, 0.16, 0.32, 0.25, 0.05, 0.18, 0.04],
    ]
)


class Computed(NamedTuple):
    """One column each. The value is withheld if it is not finite."""

    value: Values
    half_width: Values | None = None


def add_arithmetic(
    draft: Draft, wavelengths: Floats, columns: Indices, compute: Callable[[Values], Computed], **described: Any
) -> None:
    """`compute` is given those `columns` of the draft's `wavelengths`. `described` are fields of `ModelInfo`."""
    nm = wavelengths[columns]

    def outputs(x: Values) -> list[Values]:
        value, half = compute(x)
        half = np.nan if half is None else half
        excess = _excess(x, nm) + 0 * value
        return gated(value, value - half, value + half, distance=0 * value, excess=excess, least=-np.inf)

    leaf = np.interp(nm, *_LEAF)[None]
    with np.errstate(all="ignore"):
        # Some formulas have no value where two bands are equal, or are in the wrong order.
        trials = [leaf, *np.random.default_rng(0).uniform(0.1, 0.6, (20, *leaf.shape))]
        inputs = next((each for each in trials if np.isfinite(outputs(each)[0]).all()), None)
    if inputs is None:
        raise ModelError(f"{described['name']} gives no number for any spectrum that was tried: check its arithmetic.")
    has_interval = compute(inputs).half_width is not None
    expected = np.ravel(outputs(inputs)[: 3 if has_interval else 1])
    info = ModelInfo(
        target=described["name"],
        wavelengths=wavelengths.tolist(),
        reads=stretches(columns),
        has_interval=has_interval,
        self_test=SelfTest(
            inputs=inputs[0].tolist(), outputs=expected.tolist(), tolerance=1e-8 * (1 + abs(expected[0]))
        ),
        **described,
    )
    draft.add(info, outputs(draft.input[:, columns]))


def _excess(x: Values, nm: Floats) -> Values:
    """Above 1 for a panel or an empty clip."""
    mean = row_mean(x)
    excess = np.maximum(mean / _BRIGHTEST, 2 - mean / _DARKEST)
    if len(nm) >= _MANY_BANDS and np.ptp(nm) >= _WIDE_NM:
        centred = x - mean
        excess = np.maximum(excess, 2 - np.sqrt(row_mean(centred * centred)) / (_FLATTEST * mean))
    return excess + 0 * mean
