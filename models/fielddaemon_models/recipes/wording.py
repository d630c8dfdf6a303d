"""Recipes in the words of a paper's methods."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from fielddaemon_models.base import Estimator
from fielddaemon_models.recipes.citations import CITATIONS, PAPERS, Source
from fielddaemon_models.recipes.recipe import Recipe

_LONGEST_LIST = 8


class Wording:
    """Collects the `sources` of all that it has put into words. A step's settings are repeated only if they change."""

    def __init__(self) -> None:
        self.sources: set[Source] = set()
        self._last_settings: dict[str, str] = {}

    def recipe(self, recipe: Recipe) -> str:
        # A user's file may have a shipped recipe's name, and other steps.
        follows = recipe.name in PAPERS and Recipe.load(recipe.name).step == recipe.step
        origin = f", adapted from {self._cite(PAPERS[recipe.name])}," if follows else ""
        return f"The recipe “{recipe.name}”{origin} consisted of {'; then '.join(map(self.step, recipe.build()))}."

    def baseline(self) -> str:
        words, *sources = CITATIONS["PLSR"]
        return self.cited(words, sources, "PLSR")

    def step(self, step: Estimator) -> str:
        name = type(step).__name__
        words, *sources = CITATIONS.get(name, (name,))
        inner = (f", with as its {key} {self.step(value)}" for key, value in _fields(step) if _is_step(value))
        own = settings(step, nested=False)
        known, self._last_settings[name] = self._last_settings.get(name) == own, own
        return (words if known else self.cited(words, sources, own)) + "".join(inner)

    def cited(self, words: str, sources: Sequence[Source], details: str = "") -> str:
        brackets = "; ".join(filter(None, [*map(self._cite, sources), details]))
        return f"{words} ({brackets})" if brackets else words

    def _cite(self, source: Source) -> str:
        self.sources.add(source)
        return source.authors


def settings(step: Estimator, nested: bool = True) -> str:
    """Defaults included. What is left unset is chosen by the step, and is not listed."""
    return ", ".join(f"{key} = {_written(value)}" for key, value in _fields(step) if nested or not _is_step(value))


def _fields(step: Estimator) -> list[tuple[str, Any]]:
    fields = ((field.name, getattr(step, field.name)) for field in dataclasses.fields(step))
    return [each for each in fields if each[0] not in ("wavelengths", "random_state") and each[1] is not None]


def _is_step(value: Any) -> bool:
    return isinstance(value, Estimator)


def _written(value: Any) -> str:
    if _is_step(value):
        return f"{type(value).__name__} ({settings(value)})"
    if isinstance(value, list | tuple):
        counts_up = len(value) > _LONGEST_LIST and not isinstance(value[0], str)
        if counts_up and list(value) == [value[0] + each for each in range(len(value))]:
            return f"{value[0]:g} to {value[-1]:g}"
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return ("∞" if value == math.inf else f"{value:g}") if isinstance(value, float) else str(value)
