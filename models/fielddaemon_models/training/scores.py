"""How well predictions agree with reference values."""

import numpy as np
from scipy.special import stdtrit

from fielddaemon_models.arrays import Floats
from fielddaemon_models.runtime.info import Scores

_LEAST_USEFUL_R2 = 0.1


def scores(measured: Floats, predicted: Floats) -> Scores:
    errors = predicted - measured
    rmse, spread = float(np.sqrt(np.mean(errors**2))), float(measured.std())
    varied = spread > 0 and predicted.std() > 0
    return Scores(
        samples=len(measured),
        r2=1 - (rmse / spread) ** 2 if spread else 0.0,
        r=np.corrcoef(measured, predicted)[0, 1] if varied else 0.0,
        rmse=rmse,
        mae=np.abs(errors).mean(),
        mape=100 * np.abs(errors / measured).mean() if measured.all() else None,
        bias=errors.mean(),
        rpd=measured.std(ddof=1) / rmse if varied and rmse else None,
    )


def has_skill(validation: Scores, independent_samples: int) -> bool:
    """Whether the model explains enough to be of use, and more than chance would one time in a hundred."""
    freedom = max(independent_samples - 2, 1)
    t = stdtrit(freedom, 0.99)
    return bool(validation.r2 > _LEAST_USEFUL_R2 and validation.r > t / np.sqrt(freedom + t * t))
