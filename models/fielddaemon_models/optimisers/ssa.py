"""The sparrow search algorithm (Xue and Shen 2020)."""

from collections.abc import Iterable

import numpy as np

from fielddaemon_models.arrays import Floats
from fielddaemon_models.base import Share
from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm


class SSA(Optimiser):
    """Producers search, the rest follow the best of them, and scouts flee. A move is kept only if it improves."""

    producers: Share = 0.2
    scouts: Share = 0.2
    safety: Share = 0.8

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        for stage in stages:
            self._iterate(swarm, stage)

    def _iterate(self, swarm: Swarm, stage: float) -> None:
        swarm.rank()
        count = max(1, round(self.producers * self.population))
        x = swarm.positions[:count]
        safe = swarm.random.random() < self.safety
        moved = self._forage(swarm, x, stage) if safe else x + swarm.random.standard_normal((count, 1))
        swarm.try_move(slice(count), moved)
        self._follow(swarm, count)
        self._scout(swarm, *self._scout_steps(stage))

    def _forage(self, swarm: Swarm, x: Floats, stage: float) -> Floats:
        ranks = np.arange(1, len(x) + 1)[:, None]
        return x * np.exp(-ranks / ((1 - swarm.random.random(ranks.shape)) * self.iterations))

    def _follow(self, swarm: Swarm, producers: int) -> None:
        leader, worst = swarm.positions[swarm.values[:producers].argmin()], swarm.positions[-1]
        middle = max(producers, self.population // 2)
        near, starving = swarm.positions[producers:middle], swarm.positions[middle:]
        signs = swarm.random.choice([-1, 1], near.shape)
        ranks = np.arange(middle + 1, self.population + 1)[:, None]
        # Capped, since wide bounds would overflow; the move is clipped to them anyway.
        flight = swarm.random.standard_normal(ranks.shape) * np.exp(np.minimum((worst - starving) / ranks**2, 100))
        beside = leader + (signs * np.abs(near - leader)).mean(axis=1, keepdims=True)
        swarm.try_move(slice(producers, None), np.vstack([beside, flight]))

    def _scout_steps(self, stage: float) -> tuple[float, float]:
        """The scale of the paper's β and K."""
        return 1.0, 1.0

    def _scout(self, swarm: Swarm, beta: float, k: float) -> None:
        scouts = swarm.random.permutation(self.population)[: round(self.scouts * self.population)]
        x, worst = swarm.positions[scouts], swarm.values.argmax()
        moved = swarm.best + beta * swarm.random.standard_normal(x.shape) * np.abs(x - swarm.best)
        if np.isfinite(swarm.least):
            best = swarm.values[scouts] <= swarm.least
            lead = swarm.least - swarm.values[worst] - 1e-50
            away = k * swarm.random.uniform(-1, 1) * np.abs(x[best] - swarm.positions[worst]) / lead
            moved[best] = x[best] + away
        swarm.try_move(scouts, moved)
