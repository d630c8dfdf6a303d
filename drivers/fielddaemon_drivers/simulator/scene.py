"""What lies before the fibre, and the imaginary operator who changes it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fielddaemon_drivers.errors import DriverError
from fielddaemon_drivers.fieldspec.protocol import POINTS
from fielddaemon_drivers.simulator.mishaps import MishapSizes, partly_over, stacked, wet_panel

WAVELENGTHS = 350.0 + np.arange(POINTS, dtype=np.float64)

_CLIP_BACKING = 0.03
_FLAT = {"panel": 1.0, "unlit": 0.0002, "cap": 0.0, "empty": _CLIP_BACKING, "glint": 3.0}
_WITH_LEAF = ("leaf", "half", "stacked", "covered")
SCENES = ("auto", *_FLAT, "wet", *_WITH_LEAF)


class Leaves:
    """Spectra to replay. Gaps are bridged by straight lines, and the end values hold beyond the ends."""

    def __init__(self, ids: Sequence[str], wavelengths: ArrayLike, reflectance: ArrayLike) -> None:
        self.ids = list(ids)
        bands = np.asarray(wavelengths, dtype=np.float64)
        if not self.ids or len(bands) < 2:
            raise DriverError("There are no spectra to replay: give a table with one column per wavelength.")
        order = np.argsort(bands)
        self._bands = bands[order]
        self._rows = np.asarray(reflectance, dtype=np.float64).reshape(len(self.ids), -1)[:, order]
        if self._bands[-1] < WAVELENGTHS[0] or self._bands[0] > WAVELENGTHS[-1]:
            raise DriverError("No band to replay lies within 350 to 2500 nm: head the columns in nanometres.")
        for name, row in zip(self.ids, self._rows, strict=True):
            if not np.isfinite(row).any():
                raise DriverError(f"Sample {name} has no reflectance to replay: remove its row.")

    def spectrum(self, row: int) -> NDArray[np.float64]:
        known = np.isfinite(self._rows[row])
        return np.asarray(np.interp(WAVELENGTHS, self._bands[known], self._rows[row, known]))

    def row(self, leaf: str | int) -> int:
        if isinstance(leaf, int):
            return range(len(self.ids))[leaf]
        if leaf not in self.ids:
            raise DriverError(f"There is no leaf {leaf!r} to replay: use an ID such as {self.ids[0]}.")
        return self.ids.index(leaf)


class Stage:
    """Holds the scene.

    In `auto` it does what an operator would: the panel for optimising and for the first scan after that or
    after the first dark, then one leaf a scan. The fibre is capped for later darks, in case of no shutter.
    """

    def __init__(self, leaves: Leaves) -> None:
        self.leaves = leaves
        self.scene = "auto"
        self.next_row = 0
        self.last_leaf: str | None = None  # the ID of the leaf most recently scanned
        self._held: NDArray[np.float64] | None = None
        self._held_id: str | None = None
        self._white_due = True
        self._dark_tried = False

    def show(self, scene: str, leaf: str | int | NDArray[np.float64] | None = None) -> None:
        if scene not in SCENES:
            raise DriverError(f"There is no scene {scene!r}: choose from {', '.join(SCENES)}.")
        if leaf is not None and scene not in ("auto", *_WITH_LEAF):
            raise DriverError(f"The scene {scene} has no leaf: name one only with auto, {', '.join(_WITH_LEAF)}.")
        held, held_id = None, None
        if isinstance(leaf, np.ndarray):
            held = np.broadcast_to(leaf, POINTS)
        elif leaf is not None and scene == "auto":
            self.next_row = self.leaves.row(leaf)
        elif leaf is not None:
            row = self.leaves.row(leaf)
            held, held_id = self.leaves.spectrum(row), self.leaves.ids[row]
        self.scene, self._held, self._held_id = scene, held, held_id

    def start_reference(self) -> None:
        self._white_due, self._dark_tried = True, False

    def showing(self, shutter_closed: bool = False) -> str:
        """The scene, with `auto` resolved."""
        if self.scene != "auto":
            return self.scene
        if shutter_closed:
            return "cap" if self._dark_tried else "panel"
        return "panel" if self._white_due else "leaf"

    def reflectance(self, scene: str, sizes: MishapSizes) -> NDArray[np.float64]:
        if scene in _FLAT:
            return np.full(POINTS, _FLAT[scene])
        if scene == "wet":
            return wet_panel(WAVELENGTHS, sizes.water_um)
        leaf = self.leaves.spectrum(self.next_row) if self._held is None else self._held
        if scene == "half":
            return partly_over(leaf, _CLIP_BACKING, sizes.leaf_cover)
        if scene == "covered":
            return partly_over(leaf, _FLAT["panel"], sizes.panel_cover)
        return stacked(leaf) if scene == "stacked" else leaf

    def scanned(self, shutter_closed: bool) -> None:
        """Move on after a scan that reached the client."""
        if not shutter_closed and self.showing() == "leaf":
            if self._held is None:
                self.last_leaf = self.leaves.ids[self.next_row]
                self.next_row = (self.next_row + 1) % len(self.leaves.ids)
            else:
                self.last_leaf = self._held_id
        if not shutter_closed:
            self._white_due = False
        elif not self._dark_tried:
            self._white_due = self._dark_tried = True
