"""Steps that choose the bands which predict the target."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.selectors.spa import SPA

__all__ = ["SPA"]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {
    "spa": SPA,
}
