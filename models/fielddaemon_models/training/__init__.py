"""From samples and a recipe to a validated model file."""

from fielddaemon_models.training.samples import Samples
from fielddaemon_models.training.train import Training, train

__all__ = ["Samples", "Training", "train"]
