"""Steps that turn spectra into better spectra. None looks at the target."""

from fielddaemon_models.base import Estimator
from fielddaemon_models.preprocessing.absorbance import Absorbance
from fielddaemon_models.preprocessing.binning import Binning
from fielddaemon_models.preprocessing.crop import Crop
from fielddaemon_models.preprocessing.cwt import CWT
from fielddaemon_models.preprocessing.factors import EncodeFactors
from fielddaemon_models.preprocessing.moving_average import MovingAverage
from fielddaemon_models.preprocessing.msc import MSC
from fielddaemon_models.preprocessing.noisy_bands import DropNoisyBands
from fielddaemon_models.preprocessing.savitzky_golay import Derivative, SavitzkyGolay
from fielddaemon_models.preprocessing.scaling import MinMax, StandardScore
from fielddaemon_models.preprocessing.snv import SNV
from fielddaemon_models.preprocessing.splice import SpliceCorrection
from fielddaemon_models.preprocessing.wavelet_denoising import WaveletDenoising

__all__ = [
    "CWT",
    "MSC",
    "SNV",
    "Absorbance",
    "Binning",
    "Crop",
    "Derivative",
    "DropNoisyBands",
    "EncodeFactors",
    "MinMax",
    "MovingAverage",
    "SavitzkyGolay",
    "SpliceCorrection",
    "StandardScore",
    "WaveletDenoising",
]

# The name by which a recipe asks for each.
METHODS: dict[str, type[Estimator]] = {
    "crop": Crop,
    "drop-noisy-bands": DropNoisyBands,
    "splice-correction": SpliceCorrection,
    "binning": Binning,
    "absorbance": Absorbance,
    "moving-average": MovingAverage,
    "savitzky-golay": SavitzkyGolay,
    "derivative": Derivative,
    "cwt": CWT,
    "wavelet-denoising": WaveletDenoising,
    "snv": SNV,
    "msc": MSC,
    "min-max": MinMax,
    "standard-score": StandardScore,
}
