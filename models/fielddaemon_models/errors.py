"""Expected failures of training and prediction."""


class ModelError(ValueError):
    """A model, recipe or data set cannot be used. The message is one sentence with the cause and the remedy."""
