"""Steps that predict the target."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.regressors.committee import KELMCommittee
from fielddaemon_models.regressors.compact import Compact
from fielddaemon_models.regressors.elm import ELM
from fielddaemon_models.regressors.kelm import KELM
from fielddaemon_models.regressors.plsr import PLSR

__all__ = ["ELM", "KELM", "PLSR", "Compact", "KELMCommittee"]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {
    "elm": ELM,
    "kelm": KELM,
    "plsr": PLSR,
    "kelm-committee": KELMCommittee,
    "compact": Compact,
}
