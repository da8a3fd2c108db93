"""The settings that `train` chooses by a corpus's size. scripts/benchmark/sweep.py compares them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Part:
    """A subword model in a recipe, with the weights of its word vectors and of its context vectors."""

    model: str  # cbow or skipgram
    iter: int
    lr: float
    weight: float
    context_weight: float
    win: int = 10
    bigram_min_count: int | None = None  # word bigrams that are seen so often join a CBOW's context


@dataclass(frozen=True)
class Recipe:
    """The SVD of PPMI, at the weight 1, is good at meaning. Its `spelling` and the subword `parts` add
    forms."""

    size: int
    min_count: int
    win: int
    spelling: float
    neg: float = 1
    order: int = 4  # the most words in a phrase
    parts: tuple[Part, ...] = ()

    def __str__(self) -> str:
        names = {"cbow": "CBOW", "skipgram": "skip-gram"}
        models = ["the SVD of PPMI", *(f"{names[part.model]} with characters" for part in self.parts)]
        return (
            f"{', '.join(models)} and spelling, in {self.size} dimensions, for words seen {self.min_count} "
            "times"
        )


_CBOW = Part("cbow", iter=4, lr=0.05, weight=0.85, context_weight=0.5)
_WITH_CBOW = Recipe(size=300, min_count=10, win=10, spelling=0.7, neg=0.5, parts=(_CBOW,))

# By the fewest tokens for which each is chosen.
RECIPES = {
    0: Recipe(size=100, min_count=3, win=20, spelling=0.6),
    500_000: Recipe(size=100, min_count=5, win=30, spelling=0.6),
    3_000_000: replace(_WITH_CBOW, parts=(replace(_CBOW, bigram_min_count=10),)),
    10_000_000: _WITH_CBOW,
}


def recipe_for(n_tokens: int) -> Recipe:
    return RECIPES[max(least for least in RECIPES if least <= n_tokens)]
