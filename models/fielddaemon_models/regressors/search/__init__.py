"""The search over 72 combinations of preprocessing (Li et al. 2023)."""

from fielddaemon_models.regressors.search.estimator import PreprocessingSearch

__all__ = ["PreprocessingSearch"]
