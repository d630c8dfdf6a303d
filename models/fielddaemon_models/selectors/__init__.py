"""Steps that choose the bands which predict the target."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.selectors.bipls import BiPLS
from fielddaemon_models.selectors.cars import CARS
from fielddaemon_models.selectors.cc import CC
from fielddaemon_models.selectors.ga import GA
from fielddaemon_models.selectors.iriv import IRIV
from fielddaemon_models.selectors.random_frog import RandomFrog
from fielddaemon_models.selectors.search import NoBandPassedWarning
from fielddaemon_models.selectors.spa import SPA
from fielddaemon_models.selectors.uve import UVE

__all__ = ["CARS", "CC", "GA", "IRIV", "SPA", "UVE", "BiPLS", "NoBandPassedWarning", "RandomFrog"]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {
    "cc": CC,
    "spa": SPA,
    "uve": UVE,
    "cars": CARS,
    "random-frog": RandomFrog,
    "iriv": IRIV,
    "ga": GA,
    "bipls": BiPLS,
}
