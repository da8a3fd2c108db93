"""The nearest tokens of a query, and the best answers to one analogy."""

from dataclasses import dataclass, replace

import numpy as np

from ngram2vec.core.arrays import Array, ranges
from ngram2vec.core.threads import on_each_thread
from ngram2vec.errors import UnknownTokenError
from ngram2vec.text.tokens import Tokens, with_blanks
from ngram2vec.vectors.composing import with_composed
from ngram2vec.vectors.similarity_index import BlockProducts, DenseSpace, Space

BLOCK_ROWS = 8192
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
    if (index := space.lookup.find_one(query)) >= 0:
        ids = np.array([index])
        if isinstance(space, DenseSpace):
            cosines = _with_all(space, space.products_with_one(space.vectors.rows(ids)[0]), threads)
        else:
            cosines = _with_all(space, space.products_with(ids), threads)
        cosines[index] = np.nan
        return cosines
    if isinstance(space, DenseSpace) and (vector := space.spelt(query)) is not None:
        return _with_all(space, space.products_with_one(vector), threads)
    return None


def _with_all(space: Space, products: BlockProducts, threads: int) -> Array:
    blocks = ranges(len(space.vectors.tokens), BLOCK_ROWS)
    cosines, remaining = np.empty(len(space.vectors.tokens), np.float32), iter(blocks)

    def work(_: int) -> None:
        for lo, hi in remaining:
            cosines[lo:hi] = products(lo, hi)[0]

    on_each_thread(work, min(threads, len(blocks)))
    if not (np.abs(cosines) > 0).any():  # a zero vector is near nothing
        cosines[:] = np.nan
    return cosines


def highest(scores: Array, top: int) -> Array:
    """The places of the highest scores, in order. Of equal ones the earliest comes first, and NaN never."""
    least = -np.partition(-scores, top - 1)[top - 1] if top < len(scores) else np.nan
    places = np.flatnonzero(~np.isnan(scores) if np.isnan(least) else scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:top]]


def _ranking(tokens: Tokens, scores: Array, among: Array, top: int) -> Ranking:
    ids = np.flatnonzero(among)
    ids = ids[highest(scores[ids], top)]
    return [(with_blanks(tokens[i]), float(scores[i])) for i in ids.tolist()]


def _rankings(tokens: Tokens, cosines: Array, top: int) -> list[Ranking]:
    groups = tokens.are_words, ~(tokens.are_words | tokens.are_marked), tokens.are_marked
    return [_ranking(tokens, cosines, among, top) for among in groups]


def nearest(space: Space, query: str, top: int, threads: int) -> Neighbours:
    cosines = _cosines(space, query, threads)
    if cosines is None:
        return Neighbours(query, False, [], [], [])
    return Neighbours(
        query, space.lookup.find_one(query) >= 0, *_rankings(space.vectors.tokens, cosines, top)
    )


def nearest_to_vector(space: DenseSpace, vector: Array, top: int, threads: int) -> Neighbours:
    cosines = _with_all(space, space.products_with_one(vector), threads)
    return Neighbours("", False, *_rankings(space.vectors.tokens, cosines, top))


def nearest_composed(space: Space, query: str, top: int, threads: int) -> Neighbours:
    """A query that has no vector gets one from its words."""
    found = nearest(with_composed(space, [(query,)]), query, top, threads)
    return replace(found, known=space.lookup.find_one(query) >= 0)


def answers(space: Space, question: tuple[str, str, str], measure: str, top: int, threads: int) -> Ranking:
    """The words that best complete a : a* = b : ?, scored as analogy_eval scores them."""

    def similarities(query: str) -> Array:
        if (cosines := _cosines(space, query, threads)) is None:
            raise UnknownTokenError(query)
        return (cosines + 1) / 2 if isinstance(space, DenseSpace) else cosines

    a, a_star, b = map(similarities, question)
    scores = a_star + b - a if measure == "add" else a_star * b / (a + 0.01)
    return _ranking(space.vectors.tokens, scores, space.vectors.tokens.are_words, top)
