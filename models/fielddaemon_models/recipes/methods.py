"""Every method that a recipe can name."""

from fielddaemon_models import preprocessing, regressors, sampling, selectors

METHODS = preprocessing.METHODS | sampling.METHODS | selectors.METHODS | regressors.METHODS
