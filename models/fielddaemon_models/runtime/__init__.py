"""Open a model file and predict with it, using only numpy and onnxruntime.

onnxruntime is loaded at the first use of a name below, so that `ctl` and the settings can import `names` cheaply.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fielddaemon_models.runtime.info import ModelInfo
    from fielddaemon_models.runtime.model import Model, ModelFile, Predictions, load_models

__all__ = ["Model", "ModelFile", "ModelInfo", "Predictions", "load_models"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.model"), name)
