"""Open a model file and predict with it, using only numpy and onnxruntime."""

from fielddaemon_models.runtime.info import ModelInfo
from fielddaemon_models.runtime.model import Model, ModelFile, Predictions, load_models

__all__ = ["Model", "ModelFile", "ModelInfo", "Predictions", "load_models"]
