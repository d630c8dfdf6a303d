"""Which samples a model learns from: outlier removal, and ways to set a test set aside."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.sampling.mccv import MCCV
from fielddaemon_models.sampling.splits import SPLITS

__all__ = ["MCCV", "SPLITS"]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {"mccv": MCCV}
