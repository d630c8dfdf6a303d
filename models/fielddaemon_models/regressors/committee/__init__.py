"""The default regressor: a weighted average of KELMs, each on its own view of the spectrum.

`fielddaemon_models.views` lists the preprocessings and regions. `search` fits and weighs the members, `link`
corrects their average, and `estimator` puts them together.
"""

from fielddaemon_models.regressors.committee.estimator import KELMCommittee

__all__ = ["KELMCommittee"]
