"""Population searches for the least value of a function within bounds. Any of them can tune KELM, ELM or BP."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.optimisers.genetic import RealGA
from fielddaemon_models.optimisers.grey_wolf import GreyWolf
from fielddaemon_models.optimisers.hho import HHO
from fielddaemon_models.optimisers.mea import MEA
from fielddaemon_models.optimisers.mhissa import MHISSA
from fielddaemon_models.optimisers.optimiser import Optimiser
from fielddaemon_models.optimisers.pso import PSO
from fielddaemon_models.optimisers.ssa import SSA

__all__ = ["HHO", "MEA", "MHISSA", "PSO", "SSA", "GreyWolf", "Optimiser", "RealGA"]

# The name by which a step's `optimiser` setting asks for each.
OPTIMISERS: dict[str, type[Estimator]] = {
    "hho": HHO,
    "ga": RealGA,
    "mea": MEA,
    "ssa": SSA,
    "mhissa": MHISSA,
    "pso": PSO,
    "grey-wolf": GreyWolf,
}
