from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest

from ngram2vec.recipes.recipe import Recipe, min_count_for, recipe_for


def recipe_at(n_tokens):
    return recipe_for(n_tokens, n_words=int(12 * n_tokens**0.5), min_count=min_count_for(n_tokens))


def test_no_setting_jumps_between_corpora_of_like_size():
    recipes = [asdict(recipe_at(int(n_tokens))) for n_tokens in np.geomspace(1e5, 1e10, 300)]
    for smaller, larger in pairwise(recipes):
        for name, value in smaller.items():
            # A threshold is rounded to one digit, and a small count to a whole number.
            ratio = 2 if name.endswith("sub") else 1.34 if name in ("min_count", "iter") else 1.15
            assert value / ratio <= larger[name] <= value * ratio, name
    assert {recipe["size"] for recipe in recipes} == {300}


@pytest.mark.parametrize("n_tokens", [10**4, 10**6, 10**9])
def test_a_recipe_survives_being_stored(n_tokens):
    assert Recipe.from_json(recipe_at(n_tokens).to_json()) == recipe_at(n_tokens)


@pytest.mark.parametrize("text", ["", "{}", "[1]", '{"size": "many"}'])
def test_other_notes_are_no_recipe(text):
    assert Recipe.from_json(text) is None
