"""Steps that predict the target."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.regressors.boosting import GBDT, XGBoost
from fielddaemon_models.regressors.bp import BPNetwork
from fielddaemon_models.regressors.committee import KELMCommittee
from fielddaemon_models.regressors.compact import Compact
from fielddaemon_models.regressors.elm import ELM
from fielddaemon_models.regressors.kelm import KELM
from fielddaemon_models.regressors.mlr import MLR
from fielddaemon_models.regressors.plsr import PLSR
from fielddaemon_models.regressors.rbf import RBFNetwork
from fielddaemon_models.regressors.search import PreprocessingSearch
from fielddaemon_models.regressors.svr import SVR

__all__ = [
    "ELM",
    "GBDT",
    "KELM",
    "MLR",
    "PLSR",
    "SVR",
    "BPNetwork",
    "Compact",
    "KELMCommittee",
    "PreprocessingSearch",
    "RBFNetwork",
    "XGBoost",
]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {
    "elm": ELM,
    "kelm": KELM,
    "rbf": RBFNetwork,
    "bp": BPNetwork,
    "mlr": MLR,
    "plsr": PLSR,
    "svr": SVR,
    "gbdt": GBDT,
    "xgboost": XGBoost,
    "preprocessing-search": PreprocessingSearch,
    "kelm-committee": KELMCommittee,
    "compact": Compact,
}
