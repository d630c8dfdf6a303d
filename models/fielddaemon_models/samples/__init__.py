"""Spectra with reference values: what they are, checks of them, and scores against them. No scikit-learn is needed."""

from fielddaemon_models.samples.samples import Samples

__all__ = ["Samples"]
