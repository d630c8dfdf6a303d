"""The multi-strategy improved sparrow search (Li, Liu and Wang). The four ideas are theirs; the formulas are ours."""

import numpy as np

from fielddaemon_models.arrays import Floats
from fielddaemon_models.optimisers.optimiser import Swarm
from fielddaemon_models.optimisers.ssa import SSA


class MHISSA(SSA):
    """SSA with flight leading, sine-cosine producers, scouts whose steps shrink, and opposition."""

    def _iterate(self, swarm: Swarm, stage: float) -> None:
        everyone, x = slice(None), swarm.positions
        u = swarm.random.random((5, self.population, 1))
        swarm.try_move(everyone, x + u[0] * (swarm.best - x) + (3 * u[1] - 2) * u[2] * (x - x.mean(axis=0)))
        super()._iterate(swarm, stage)
        swarm.try_move(everyone, swarm.lower + swarm.upper - np.where(u[3] < 0.5, u[4], 1) * swarm.positions)

    def _forage(self, swarm: Swarm, x: Floats, stage: float) -> Floats:
        weight = 1 - stage**2 if stage < 0.5 else 0.75 * np.exp(-6 * (stage - 0.5))
        u = swarm.random.random((3, len(x), 1))
        wave = np.where(u[0] < 0.5, np.sin(2 * np.pi * u[1]), np.cos(2 * np.pi * u[1]))
        moved: Floats = weight * x + (1 - stage) * wave * np.abs((4 * u[2] - 2) * swarm.best - x)
        return moved

    def _scout_steps(self, stage: float) -> tuple[float, float]:
        return 0.1 + 1.4 * np.exp(-4 * stage**2), 1 - 0.9 * np.tan(np.pi * stage / 4)
