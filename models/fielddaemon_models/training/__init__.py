"""From samples and a recipe to a validated model file."""

from fielddaemon_models.training.train import Training, train

__all__ = ["Training", "train"]
