"""The nearest tokens of a query, and the best answers to one analogy."""

from dataclasses import dataclass

import numpy as np

from ngram2vec.data.tokens import JOINER, Tokens, as_token
from ngram2vec.errors import UnknownTokenError
from ngram2vec.evaluation.analogy import EPSILON
from ngram2vec.evaluation.spaces import DenseSpace, Space
from ngram2vec.runtime.threads import for_each
from ngram2vec.storage.arrays import Array, ranges

Ranking = list[tuple[str, float]]


@dataclass(frozen=True)
class Neighbours:
    """Tokens and their cosines, nearest first. N-grams are spelt with spaces. `others` are lines and marked
    contexts."""

    query: str
    known: bool
    words: Ranking
    ngrams: Ranking
    others: Ranking


def _cosines(space: Space, query: str, threads: int) -> Array | None:
    """With every token, and NaN for the query itself. An unknown word is tried by its character n-grams."""
    tokens = space.vectors.tokens
    if (index := space.lookup.find_one(query)) >= 0:
        products = space.products_with(np.array([index]))
    elif len(query.split()) == 1 and isinstance(space, DenseSpace) and space.vectors.compose:
        products = space.products_with_rows(space.vectors.compose(Tokens.of([as_token(query)])))
    else:
        return None
    cosines = np.concatenate(for_each(lambda lo, hi: products(lo, hi)[0], ranges(len(tokens), 4096), threads))
    if not np.nan_to_num(cosines).any():  # a zero vector is near nothing
        cosines[:] = np.nan
    elif index >= 0:
        cosines[index] = np.nan
    return cosines


def _ranking(tokens: Tokens, scores: Array, among: Array, top: int) -> Ranking:
    ids = np.flatnonzero(among & ~np.isnan(scores))
    ids = ids[np.argsort(-scores[ids], kind="stable")[:top]]
    return [(tokens[i][0] + tokens[i][1:].replace(JOINER, " "), float(scores[i])) for i in ids.tolist()]


def nearest(space: Space, query: str, top: int, threads: int) -> Neighbours:
    tokens, cosines = space.vectors.tokens, _cosines(space, query, threads)
    if cosines is None:
        return Neighbours(query, False, [], [], [])
    groups = tokens.are_words, ~(tokens.are_words | tokens.are_marked), tokens.are_marked
    return Neighbours(
        query, space.lookup.find_one(query) >= 0, *(_ranking(tokens, cosines, among, top) for among in groups)
    )


def answers(space: Space, question: tuple[str, str, str], measure: str, top: int, threads: int) -> Ranking:
    """The words that best complete a : a* = b : ?, scored as analogy_eval scores them."""

    def similarities(query: str) -> Array:
        if (cosines := _cosines(space, query, threads)) is None:
            raise UnknownTokenError(query)
        return (cosines + 1) / 2 if isinstance(space, DenseSpace) else cosines

    a, a_star, b = map(similarities, question)
    scores = a_star + b - a if measure == "add" else a_star * b / (a + EPSILON["zhao"])
    return _ranking(space.vectors.tokens, scores, space.vectors.tokens.are_words, top)
