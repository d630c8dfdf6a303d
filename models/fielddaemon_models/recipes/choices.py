"""Which recipes to run, where the user names none or asks for a grid."""

from collections.abc import Sequence
from dataclasses import replace

from fielddaemon_models.base import Regressor, Selector
from fielddaemon_models.recipes.recipe import SHIPPED, Recipe

ALL_BANDS = "none"
_FOR_FACTORS = ("factors", "mhissa-elm")


def default_recipe(on_factors: bool) -> Recipe:
    return Recipe.load("factors" if on_factors else "default")


def baseline_recipe(on_factors: bool) -> Recipe:
    plsr = Recipe.load("plsr")
    # Factors come in unlike units, and have no wavelengths to crop.
    return replace(plsr, step=[{"method": "standard-score"}, plsr.step[-1]]) if on_factors else plsr


def shipped_for(on_factors: bool) -> list[Recipe]:
    return [Recipe.load(name) for name in SHIPPED if (name in _FOR_FACTORS) == on_factors]


def grid(base: Recipe, selectors: Sequence[str], regressors: Sequence[str]) -> list[Recipe]:
    """Each selector, or chain such as `ga+iriv`, with each regressor, after the preprocessing of `base`."""
    preprocessing = [
        table
        for table, step in zip(base.step, base.build(), strict=True)
        if not (isinstance(step, Selector | Regressor) and step.supervised)
    ]
    recipes = []
    for selector in selectors:
        chain = [{"method": name.strip()} for name in selector.split("+") if name.strip().lower() != ALL_BANDS]
        recipes += [
            Recipe(f"{selector} > {each}", "", [*preprocessing, *chain, {"method": each}]) for each in regressors
        ]
    return recipes
