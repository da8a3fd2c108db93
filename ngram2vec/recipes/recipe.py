"""The settings with which `train` makes a model from a corpus of a given size."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any

from ngram2vec.cooccur.defaults import PAIRS, SGNS, TRAIN, settings_for

FULL_SIZE, SMALL_SIZE = 300, 100  # dimensions of the model
WORDS_FOR_A_DIMENSION = 4
LIGHTEST_PART = 0.2  # a part with less weight is not worth training


@dataclass(frozen=True)
class Recipe:
    """Every corpus gets the same three parts, each of which gives the same bytes on any number of threads.

    The SVD of PPMI over a wide window, at the weight 1, knows what a word is about. SGNS learns the same in
    another way, so that their errors partly cancel. The SVD over the nearest neighbours, marked with their
    positions, knows what can take a word's place. `morphology` then draws the forms of a word together.
    """

    size: int
    min_count: int
    win: int
    sub: float
    neg: float
    svd_size: int
    position_size: int
    position_weight: float
    sgns_size: int
    sgns_weight: float
    sgns_sub: float
    iter: int
    lr: float
    morphology: float

    @property
    def has_sgns(self) -> bool:
        return self.sgns_weight >= LIGHTEST_PART

    def __str__(self) -> str:
        parts = "two SVDs of PPMI" + " and SGNS" * self.has_sgns
        return f"{parts}, merged into {self.size} dimensions, for words seen {self.min_count} times"

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Recipe | None":
        """Returns None if the text is not a recipe."""
        try:
            stored = json.loads(text)
            values: list[Any] = [(int if one.type is int else float)(stored[one.name]) for one in fields(cls)]
            return cls(*values)
        except (ValueError, TypeError, KeyError, OverflowError):
            return None


def min_count_for(n_tokens: int) -> int:
    return int(settings_for(TRAIN, n_tokens)["min_count"])


def recipe_for(n_tokens: int, n_words: int, min_count: int, size: int | None = None) -> Recipe:
    """Returns the recipe for a corpus in which `n_words` different words occur `min_count` times."""
    own, sgns, most = (
        settings_for(TRAIN, n_tokens),
        settings_for(SGNS, n_tokens),
        n_words // WORDS_FOR_A_DIMENSION,
    )
    # Models are compared and aligned most easily at one size, so only the smallest vocabularies get another.
    size = size or (FULL_SIZE if most >= FULL_SIZE else min(SMALL_SIZE, most))
    scale, sub = max(1, size / FULL_SIZE), settings_for(PAIRS, n_tokens)["sub"]
    return Recipe(
        size=size,
        min_count=min_count,
        win=int(own["win"]),
        sub=sub,
        neg=own["neg"],
        svd_size=max(-(-size // 2), min(most, round(scale * own["svd_size"]))),
        position_size=min(most, round(scale * own["position_size"])),
        position_weight=own["position_weight"],
        sgns_size=round(scale * own["sgns_size"]),
        sgns_weight=own["sgns_weight"],
        sgns_sub=sub / 2,
        iter=int(sgns["iter"]),
        lr=sgns["lr"],
        morphology=own["morphology"],
    )
