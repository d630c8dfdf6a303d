"""Charts as inline SVG: sharp in print, with a name on every point, and no plotting library to wait for."""

from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from fielddaemon_models.arrays import Floats

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 14, 10, 44


class Axis:
    """Spans some values, with round ticks. With `names`, it has one named tick at each of 0, 1, 2 and so on."""

    def __init__(self, label: str, values: ArrayLike, names: Sequence[str] = ()) -> None:
        self.label = label
        spanned = np.asarray(values, dtype=np.float64)
        low, high = float(spanned.min()), float(spanned.max())
        margin = 0.5 if names else 0.04 * (high - low) or 1
        self.low, self.high = low - margin, high + margin
        rough = (self.high - self.low) / 8
        step = next(each for each in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if each >= rough)
        places = step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) + 0.0
        self.ticks = dict(enumerate(names)) or {place: f"{place:g}" for place in places}

    def share(self, values: ArrayLike) -> Floats:
        return (np.atleast_1d(np.asarray(values, dtype=np.float64)) - self.low) / (self.high - self.low)


class Chart:
    def __init__(self, x: Axis, y: Axis, width: int, height: int, left: int = _LEFT) -> None:
        self._x, self._y, self._width, self._height, self._left = x, y, width, height, left
        self._marks: list[str] = []
        for place, name in x.ticks.items():
            self.segments(place, y.low, place, y.high, "grid")
            self._text(self._across(place)[0], height - _BOTTOM + 16, name, "middle")
        for place, name in y.ticks.items():
            self.segments(x.low, place, x.high, place, "grid")
            self._text(left - 6, self._down(place)[0] + 4, name, "end")
        self._text((left + width) / 2, height - 6, x.label, "middle")
        self._text((_BOTTOM - height) / 2, 14, y.label, "middle", 'transform="rotate(-90)"')

    def segments(self, x1: ArrayLike, y1: ArrayLike, x2: ArrayLike, y2: ArrayLike, style: str) -> None:
        ends = np.broadcast(self._across(x1), self._down(y1), self._across(x2), self._down(y2))
        path = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*each) for each in ends)
        self._marks.append(f'<path class="{style}" d="{path}"/>')

    def curve(self, x: Floats, y: Floats) -> None:
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(self._across(x), self._down(y), strict=True))
        self._marks.append(f'<polyline class="curve" points="{points}"/>')

    def points(self, x: ArrayLike, y: ArrayLike, names: Sequence[str], style: str) -> None:
        self._marks += [
            f'<circle class="{style}" cx="{a:.1f}" cy="{b:.1f}" r="3"><title>{escape(name)}</title></circle>'
            for a, b, name in zip(self._across(x), self._down(y), names, strict=True)
        ]

    def __str__(self) -> str:
        size = f'width="{self._width}" viewBox="0 0 {self._width} {self._height}"'
        label = escape(f"{self._y.label} against {self._x.label}")
        return f'<svg {size} role="img" aria-label="{label}">{"".join(self._marks)}</svg>'

    def _text(self, x: float, y: float, text: str, anchor: str, more: str = "") -> None:
        self._marks.append(f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(text)}</text>')

    def _across(self, values: ArrayLike) -> Floats:
        return self._left + self._x.share(values) * (self._width - self._left - _RIGHT)

    def _down(self, values: ArrayLike) -> Floats:
        height: Floats = np.clip(self._y.share(values), 0, 1)
        return self._height - _BOTTOM - height * (self._height - _TOP - _BOTTOM)
