"""Several recipes on the same folds, and whether their differences are more than noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import stdtr
from sklearn.base import clone

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.base import Estimator, Regressor, Seed, Wavelengths
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.recipes import Recipe
from fielddaemon_models.recipes.choices import baseline_recipe
from fielddaemon_models.runtime.info import Scores
from fielddaemon_models.samples import Samples
from fielddaemon_models.samples.scores import scores
from fielddaemon_models.training.parallel import Progress, run_all
from fielddaemon_models.training.validation import OutOfFold, fold_result, method, outer_folds

SIGNIFICANCE = 0.05
WITHIN_NOISE = "within the noise"


@dataclass(frozen=True)
class Standing:
    name: str
    scores: Scores
    features: int
    predicted: Floats
    against_best: str
    against_baseline: str


@dataclass(frozen=True)
class Comparison:
    # Best first.
    standings: list[Standing]
    # Recipes that cannot be fitted to these samples, and why.
    failures: dict[str, str]
    method: str


def compare(samples: Samples, recipes: Sequence[Recipe], seed: int = 0, progress: Progress | None = None) -> Comparison:
    """The recipes, and PLSR as the baseline."""
    plsr = baseline_recipe(bool(samples.factors))
    recipes, baseline = _named_apart([plsr, *recipes]), plsr.name
    folds = outer_folds(samples, seed)
    families = _families(recipes)
    jobs = [partial(_attempt, steps, samples, held, seed) for steps in families.values() for held in folds]
    slow = any(step.slow for recipe in recipes for step in recipe.build())
    results = iter(run_all(jobs, slow, progress))
    predicted: dict[str, Floats] = {}
    features: dict[str, int] = {}
    failures: dict[str, str] = {}
    for names in families:
        parts = [next(results) for _ in folds]
        if errors := [part for part in parts if isinstance(part, ModelError)]:
            failures |= dict.fromkeys(names, str(errors[0]))
            continue
        joined = OutOfFold.joined(parts, folds)
        predicted |= dict(zip(names, joined.predicted.T, strict=True))
        features |= dict.fromkeys(names, round(joined.features))
    if baseline in failures:
        raise ModelError(failures[baseline])
    squares = {name: (values - samples.y) ** 2 for name, values in predicted.items()}
    ranked = sorted(squares, key=lambda name: squares[name].sum())
    best, base = (verdicts(squares, reference, samples.units) for reference in (ranked[0], baseline))
    standings = [
        Standing(
            name,
            scores(samples.y, predicted[name], samples.units),
            features[name],
            predicted[name],
            best[name],
            base[name],
        )
        for name in ranked
    ]
    return Comparison(standings, failures, method(samples, folds))


def verdicts(squared_errors: Mapping[str, Floats], reference: str, units: Indices) -> dict[str, str]:
    """Paired t-tests against the reference, on each sample's or group's summed errors, with Holm's correction."""
    chances, worse = {}, {}
    for name in squared_errors.keys() - {reference}:
        gaps = np.bincount(units, squared_errors[name] - squared_errors[reference])
        t = gaps.mean() / (gaps.std(ddof=1) / np.sqrt(len(gaps)) + 1e-300)
        chances[name], worse[name] = 2 * stdtr(len(gaps) - 1, -abs(t)), t > 0
    found = dict.fromkeys(chances, WITHIN_NOISE) | {reference: ""}
    for passed, name in enumerate(sorted(chances, key=chances.__getitem__)):
        if chances[name] * (len(chances) - passed) > SIGNIFICANCE:
            break
        found[name] = "worse" if worse[name] else "better"
    return found


def _named_apart(recipes: Sequence[Recipe]) -> list[Recipe]:
    """Without repeats. Different recipes from files of one name get a mark."""
    named: dict[str, Recipe] = {}
    for recipe in recipes:
        name = recipe.name
        while name in named and named[name].step != recipe.step:
            name += "'"
        named[name] = replace(recipe, name=name)
    return list(named.values())


def _families(recipes: Sequence[Recipe]) -> dict[tuple[str, ...], list[Estimator]]:
    """Recipes that differ only in their regressor become one chain, so that a selector's search is run once."""
    alike: dict[str, list[Recipe]] = {}
    for recipe in recipes:
        # Without a selector there is little to share, and a regressor may choose bands of its own.
        selects = any(step.supervised for step in recipe.build()[:-1])
        alike.setdefault(repr(recipe.step[:-1]) if selects else recipe.name, []).append(recipe)
    families = {}
    for members in alike.values():
        *shared, last = members[0].build()
        if len(members) > 1:
            last = _SideBySide(regressors=[each.build()[-1] for each in members])
        families[tuple(each.name for each in members)] = [*shared, last]
    return families


class _SideBySide(Regressor):
    regressors: Sequence[Estimator]
    wavelengths: Wavelengths = None
    random_state: Seed = 0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        self.fitted_ = [clone(each).adopt(self.grid_, self.random_state).fit(x, y, groups) for each in self.regressors]

    def forward(self, x: Values) -> Values:
        return np.hstack([each.forward(x) for each in self.fitted_])


def _attempt(steps: Sequence[Estimator], samples: Samples, held: Mask, seed: int) -> OutOfFold | ModelError:
    try:
        return fold_result(steps, samples, held, seed)
    except ModelError as error:
        return error
