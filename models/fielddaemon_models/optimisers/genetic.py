"""A genetic algorithm on real numbers. The one that selects bands is in `selectors`."""

from collections.abc import Iterable

import numpy as np

from fielddaemon_models.base import Share
from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm


class RealGA(Optimiser):
    """Roulette selection, arithmetic crossover and uniform mutation. The best member always survives.

    The wheel is weighted by rank, so that the objective's sign and scale do not matter. `mutation` is a child's chance
    of having one gene redrawn, which suits two genes or thousands.
    """

    crossover: Share = 0.8
    mutation: Share = 0.4

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        random, count = swarm.random, self.population - 1
        wheel = np.arange(self.population, 0, -1)
        for _ in stages:
            swarm.rank()
            mothers, fathers = swarm.positions[random.choice(self.population, (2, count), p=wheel / wheel.sum())]
            # Children may fall beyond their parents, or the population would shrink to a point too soon.
            blend = random.uniform(-0.5, 1.5, (count, 1)) * (random.random((count, 1)) < self.crossover)
            children = mothers + blend * (fathers - mothers)
            gene = random.integers(children.shape[1], size=(count, 1)) == np.arange(children.shape[1])
            mutated = gene & (random.random((count, 1)) < self.mutation)
            swarm.move(slice(1, None), np.where(mutated, swarm.anywhere(count), children))
