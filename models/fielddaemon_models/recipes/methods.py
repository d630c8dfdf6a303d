"""Every method that a recipe can name."""

from fielddaemon_models import preprocessing, regressors, selectors

METHODS = preprocessing.METHODS | selectors.METHODS | regressors.METHODS
