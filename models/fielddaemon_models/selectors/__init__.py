"""Steps that choose the bands which predict the target."""

from fielddaemon_models.selectors.spa import SPA

__all__ = ["SPA"]
