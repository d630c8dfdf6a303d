"""Leaf traits from spectra. These functions are the commands of the same names, for scripts and notebooks.

Each is imported at its first use, so that the station and `ctl` start without them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fielddaemon.errors import UserError, missing_extra

if TYPE_CHECKING:
    from fielddaemon.api.adapting import adapt, select
    from fielddaemon.api.models import load, predict
    from fielddaemon.api.reading import read
    from fielddaemon.api.summarising import summary
    from fielddaemon.api.training import train
    from fielddaemon.api.validating import validate

__all__ = ["UserError", "adapt", "load", "predict", "read", "select", "summary", "train", "validate"]

_MODULES = {
    "adapt": "adapting",
    "load": "models",
    "predict": "models",
    "read": "reading",
    "select": "adapting",
    "summary": "summarising",
    "train": "training",
    "validate": "validating",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"{__name__}.api.{_MODULES[name]}"), name)
        except ModuleNotFoundError as error:
            raise missing_extra(error, "train") from error

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
