"""What a fitted step gives a report to draw, as plain numbers and words. The report knows no method by name."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fielddaemon_models.arrays import Floats, Indices

WAVELENGTH = "Wavelength, nm"
# In a label, the report replaces this with the target's unit.
UNIT = "{unit}"
RMSECV = f"RMSECV{UNIT}"

Kind = Literal["line", "faint lines", "bars", "points", "chosen", "removed", "limit"]


class Series(NamedTuple):
    """`labels` name single points or, for faint lines, tell the lines apart. A limit is level across the figure."""

    name: str
    kind: Kind
    x: ArrayLike
    y: ArrayLike
    labels: Sequence[str] = ()
    # Instead of labels, where the points are samples: their numbers among the rows that the step was fitted to.
    rows: Indices | None = None


class Figure(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    caption: str = ""


def by_band(
    title: str, y_label: str, grid: Floats, values: Floats, kept: Indices, kind: Kind, limits: Sequence[float] = ()
) -> Figure:
    """A value for each band, with the `kept` ones marked."""
    series = [Series("", kind, grid, values), Series("Kept", "chosen", grid[kept], values[kept])]
    series += [Series("Cut-off", "limit", grid[[0, -1]], [limit, limit]) for limit in limits]
    return Figure(title, WAVELENGTH, y_label, series)


def error_curve(title: str, x_label: str, x: ArrayLike, errors: ArrayLike, chosen: int, caption: str = "") -> Figure:
    """`chosen` is a position in `x`."""
    x, errors = np.asarray(x), np.asarray(errors)
    series = [Series("", "line", x, errors), Series("Chosen", "chosen", x[[chosen]], errors[[chosen]])]
    return Figure(title, x_label, RMSECV, series, caption)
