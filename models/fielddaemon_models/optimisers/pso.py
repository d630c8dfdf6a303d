"""Particle swarm optimisation (Kennedy and Eberhart 1995), with Clerc and Kennedy's (2002) constants."""

from collections.abc import Iterable

import numpy as np

from fielddaemon_models.base import Positive, Share
from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm

# The longest step, as a share of the bounds.
_TOP_SPEED = 0.2


class PSO(Optimiser):
    """Each particle is pulled toward its own best position, which the swarm holds, and toward the best of all."""

    inertia: Share = 0.7298
    attraction: Positive = 1.49618

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        x, velocity = swarm.positions.copy(), np.zeros_like(swarm.positions)
        limit = _TOP_SPEED * (swarm.upper - swarm.lower)
        for _ in stages:
            own, social = self.attraction * swarm.random.random((2, *x.shape))
            pull = own * (swarm.positions - x) + social * (swarm.best - x)
            velocity = np.clip(self.inertia * velocity + pull, -limit, limit)
            free = x + velocity
            x = np.clip(free, swarm.lower, swarm.upper)
            # Particles bounce off the bounds, where they would otherwise stick.
            velocity[x != free] *= -1
            swarm.try_move(slice(None), x)
