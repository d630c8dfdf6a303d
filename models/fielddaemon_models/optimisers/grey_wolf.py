"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014)."""

from collections.abc import Iterable

import numpy as np

from fielddaemon_models.optimisers.optimiser import Optimiser, Swarm


class GreyWolf(Optimiser):
    """Each wolf moves to the mean of three points, drawn ever closer around the three best positions so far."""

    def _run(self, swarm: Swarm, stages: Iterable[float]) -> None:
        leaders, scores = swarm.positions[:0], swarm.values[:0]
        for stage in stages:
            leaders, scores = np.vstack([leaders, swarm.positions]), np.r_[scores, swarm.values]
            top = np.argsort(scores, kind="stable")[:3]
            leaders, scores = leaders[top], scores[top]
            u, prey = swarm.random.random((2, 3, *swarm.positions.shape)), leaders[:, None]
            points = prey - 2 * (1 - stage) * (2 * u[0] - 1) * np.abs(2 * u[1] * prey - swarm.positions)
            swarm.move(slice(None), points.mean(axis=0))
