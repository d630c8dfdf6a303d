"""The name by which a recipe asks for each method."""

from fielddaemon_models import preprocessing, regressors, selectors
from fielddaemon_models.base import Estimator

METHODS: dict[str, type[Estimator]] = {
    "crop": preprocessing.Crop,
    "drop-noisy-bands": preprocessing.DropNoisyBands,
    "splice-correction": preprocessing.SpliceCorrection,
    "binning": preprocessing.Binning,
    "savitzky-golay": preprocessing.SavitzkyGolay,
    "derivative": preprocessing.Derivative,
    "cwt": preprocessing.CWT,
    "snv": preprocessing.SNV,
    "msc": preprocessing.MSC,
    "min-max": preprocessing.MinMax,
    "standard-score": preprocessing.StandardScore,
    "spa": selectors.SPA,
    "elm": regressors.ELM,
    "kelm": regressors.KELM,
    "plsr": regressors.PLSR,
    "kelm-committee": regressors.KELMCommittee,
    "compact": regressors.Compact,
}
