"""Recipes: TOML files that list a model's steps. The shipped ones are in this folder."""

from fielddaemon_models.recipes.recipe import Recipe

__all__ = ["Recipe"]
