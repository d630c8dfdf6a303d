"""Harris hawks optimisation (Heidari et al. 2019)."""

import math
from collections.abc import Iterable

import numpy as np

from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm

_BETA = 1.5
_SIGMA = (
    math.gamma(1 + _BETA)
    * math.sin(math.pi * _BETA / 2)
    / (math.gamma((1 + _BETA) / 2) * _BETA * 2 ** ((_BETA - 1) / 2))
) ** (1 / _BETA)


class HHO(Optimiser):
    """Hawks explore while the prey has energy, and then besiege it or dive at it. All move at once."""

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        random, count = swarm.random, self.population
        for stage in stages:
            x, prey, mean = swarm.positions, swarm.best, swarm.positions.mean(axis=0)
            u = random.random((7, count, 1))
            energy, jump, heads = 2 * (2 * u[0] - 1) * (1 - stage), 2 * (1 - u[1]), u[2] >= 0.5
            exploring, soft = np.abs(energy) >= 1, np.abs(energy) >= 0.5
            other = x[random.integers(count, size=count)]
            perch = np.where(
                heads,
                other - u[3] * np.abs(other - 2 * u[4] * x),
                prey - mean - u[5] * (swarm.lower + u[6] * (swarm.upper - swarm.lower)),
            )
            siege = np.where(soft, prey - x - energy * np.abs(jump * prey - x), prey - energy * np.abs(prey - x))
            dive = prey - energy * np.abs(jump * prey - np.where(soft, x, mean))

            flying = (exploring | heads)[:, 0]
            swarm.move(flying, np.where(exploring, perch, siege)[flying])
            divers = np.flatnonzero(~flying)
            missed = divers[~swarm.try_move(divers, dive[divers])]
            mu, nu = random.standard_normal((2, *dive[missed].shape))
            levy = 0.01 * mu * _SIGMA / np.abs(nu) ** (1 / _BETA)
            swarm.try_move(missed, dive[missed] + random.random(levy.shape) * levy)
