"""A linear filter along the wavelengths: the form of smoothing, derivatives, binning and wavelet transforms."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.graph.tensor import Linear, Tensor, Values

# The inputs that one block moves on by. Wider blocks multiply more zeros; narrower ones make more calls.
_BLOCK_STRIDE = 96


def dense_blocks(matrix: Any) -> Iterator[tuple[slice, Floats]]:
    """Cut a banded sparse matrix into dense blocks of neighbouring columns, each with the rows that it covers.

    Blocks have equal widths, so that on an even grid most are identical and a model file stores them once.
    """
    matrix = sparse.csc_array(matrix)
    height, width = matrix.shape
    step = width if height * width <= 4096 else max(1, round(_BLOCK_STRIDE * width / height))
    for start in range(0, width, step):
        bounds = matrix.indptr[start : start + step + 1]
        rows = matrix.indices[bounds[0] : bounds[-1]]
        first, last = (int(rows.min()), int(rows.max())) if len(rows) else (0, 0)
        block = np.zeros((last + 1 - first, len(bounds) - 1))
        block[rows - first, np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))] = matrix.data[
            bounds[0] : bounds[-1]
        ]
        yield slice(first, last + 1), block


class Filter:
    """Output band `outputs[i]` gains `weights[i]` times input band `inputs[i]`. The three arrays broadcast."""

    def __init__(self, inputs: Indices, outputs: Indices, weights: Floats, width: int) -> None:
        rows, columns, values = (each.ravel() for each in np.broadcast_arrays(inputs, outputs, weights))
        self.matrix = sparse.csc_array((values, (rows, columns)), shape=(width, outputs.max() + 1))
        self.matrix.eliminate_zeros()
        self._blocks = list(dense_blocks(self.matrix))

    def __call__(self, x: Values) -> Values:
        if isinstance(x, Tensor):
            return Linear(x, self.matrix)
        return np.hstack([x[:, rows] @ block for rows, block in self._blocks])
