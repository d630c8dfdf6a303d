"""The mind evolutionary algorithm (Sun, Sun and Wei 1998)."""

from collections.abc import Iterable

import numpy as np

from fielddaemon_models.arrays import Floats
from fielddaemon_models.base import Count
from fielddaemon_models.errors import ModelError
from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm

# A group's spread, as a share of the bounds, at the first iteration and the last.
_SPREAD = (0.1, 0.001)
_MOST_ROUNDS = 20


class MEA(Optimiser):
    """The population is shared among `superior` and `temporary` groups, each known by its best member."""

    superior: Count = 5
    temporary: Count = 5

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        groups = self.superior + self.temporary
        if self.population < groups:
            raise ModelError(f"MEA has {groups} groups, so its population must be at least {groups}.")
        swarm.rank()
        swarm.positions, swarm.values = swarm.positions[:groups], swarm.values[:groups]
        for stage in stages:
            spread = (swarm.upper - swarm.lower) * _SPREAD[0] * (_SPREAD[1] / _SPREAD[0]) ** stage
            _similar_taxis(swarm, spread, self.population // groups)
            # Dissimilation: the best groups become the superior ones, and those that they displace start again.
            order = np.argsort(swarm.values, kind="stable")
            displaced = self.superior + np.flatnonzero(order[self.superior :] < self.superior)
            swarm.rank()
            swarm.move(displaced, swarm.anywhere(len(displaced)))


def _similar_taxis(swarm: Swarm, spread: Floats, size: int) -> None:
    """Each group is drawn afresh around its best member, until that stops improving."""
    active = np.arange(len(swarm.values))
    for _ in range(_MOST_ROUNDS):
        drawn = swarm.positions[active].repeat(size, axis=0)
        members, values = swarm.score(drawn + spread * swarm.random.standard_normal(drawn.shape))
        winners = values.reshape(-1, size).argmin(axis=1) + size * np.arange(len(active))
        gains = values[winners] < swarm.values[active]
        active, winners = active[gains], winners[gains]
        swarm.positions[active], swarm.values[active] = members[winners], values[winners]
        if not len(active):
            return
