"""Partial least squares for one target, fitted to many subsets of the rows at once."""

import numpy as np

from fielddaemon_models.arrays import Floats, Mask


def pls_paths(x: Floats, y: Floats, fitted: Mask, components: int) -> tuple[Floats, Floats]:
    """Fit one model for each row of `fitted`, which marks the samples that it learns from.

    Returns the coefficients (components, models, bands) and every sample's prediction (components, models, samples)
    with 1, 2, ... components. All models share two matrix products a component.
    """
    inside = fitted.astype(np.float64)
    average = inside / inside.sum(axis=1, keepdims=True)
    x = x - x.mean(axis=0)
    mean = (average @ y)[:, None]
    residual = (y - mean) * inside
    scores = np.zeros((len(fitted), components, len(y)))
    directions = np.zeros((len(fitted), components, x.shape[1]))
    loadings = np.zeros((len(fitted), components, 1))
    for index in range(components):
        direction = residual @ x
        score = direction @ x.T
        score -= (score * average).sum(axis=1, keepdims=True)
        overlap = (scores[:, :index] @ (score * inside)[..., None]).mT
        score -= (overlap @ scores[:, :index])[:, 0]
        direction -= (overlap @ directions[:, :index])[:, 0]
        length = np.linalg.norm(score * inside, axis=1, keepdims=True)
        if index == 0:
            exhausted = 1e-13 * length
        gain = np.divide(1, length, out=np.zeros_like(length), where=length > exhausted)
        scores[:, index], directions[:, index] = score * gain, direction * gain
        loadings[:, index] = (scores[:, index] * residual).sum(axis=1, keepdims=True)
        residual -= loadings[:, index] * scores[:, index] * inside
    coefficients = np.cumsum(directions * loadings, axis=1).swapaxes(0, 1)
    return coefficients, mean + np.cumsum(scores * loadings, axis=1).swapaxes(0, 1)
