"""How well several positions on one sample agree."""

from collections.abc import Sequence

import numpy as np

from fielddaemon.station.procedure.readings import Curve, Floats

# Two different leaves of one crop typically differ by 0.04 to 0.11 on this scale, and a vein or a gap by more.
ODD_DIFFERENCE = 0.15
_WINDOW = 450, 1300  # clear of noisy ends and water vapour


def agreement(positions: Sequence[Curve]) -> tuple[float, int | None]:
    """The standard deviation of reflectance among them, and the number of the odd one out, if there is one."""
    rows = np.array([each.between(*_WINDOW) if len(each.between(*_WINDOW)) else each.values for each in positions])
    rows = rows[:, np.isfinite(rows).all(axis=0)]
    if not rows.size:
        return 0, None
    spread = _rms(rows.std(axis=0, ddof=1))
    # Of two that differ, neither is known to be the odd one; the later is offered, as it is still in the clip.
    usual = np.median(rows, axis=0) if len(rows) > 2 else rows[0]
    differences = [_rms(row - usual) for row in rows]
    furthest = int(np.argmax(differences))
    return spread, furthest + 1 if differences[furthest] > ODD_DIFFERENCE * _rms(usual) else None


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
