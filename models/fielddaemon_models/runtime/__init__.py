"""Open a model file and predict with it, using only numpy and onnxruntime."""

from fielddaemon_models.runtime.info import ModelInfo
from fielddaemon_models.runtime.model import Model, Predictions

__all__ = ["Model", "ModelInfo", "Predictions"]
