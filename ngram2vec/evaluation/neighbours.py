"""The nearest words and the nearest n-grams of a query."""

from dataclasses import dataclass

import numpy as np

from ngram2vec.data.tokens import JOINER, Tokens, as_token
from ngram2vec.evaluation.spaces import DenseSpace, Space
from ngram2vec.parallel import for_each, ranges


@dataclass(frozen=True)
class Neighbours:
    """Tokens, spelt with spaces, and their cosines, nearest first."""

    query: str
    known: bool
    words: list[tuple[str, float]]
    ngrams: list[tuple[str, float]]


def nearest(space: Space, query: str, top: int, threads: int) -> Neighbours:
    """A query that is unknown as typed is tried in lower case, and then by its character n-grams."""
    tokens, token = space.vectors.tokens, as_token(query)
    ids = tokens.find(Tokens.of([token, token.lower()] if token else []))
    found = ids[ids >= 0][:1]
    if len(found):
        products = space.products_with(found)
    elif token and isinstance(space, DenseSpace) and space.vectors.compose:
        products = space.products_with_rows(space.vectors.compose(Tokens.of([token])))
    else:
        return Neighbours(query, False, [], [])
    cosines = np.concatenate(for_each(lambda lo, hi: products(lo, hi)[0], ranges(len(tokens), 4096), threads))
    # The query is left out, and a zero vector is near nothing.
    cosines[found if np.nan_to_num(cosines).any() else slice(None)] = np.nan
    order = np.argsort(-cosines, kind="stable")[: np.count_nonzero(~np.isnan(cosines))]
    is_word = tokens.orders[order] == 1
    words = [(tokens[index], float(cosines[index])) for index in order[is_word][:top]]
    ngrams = [(tokens[index].replace(JOINER, " "), float(cosines[index])) for index in order[~is_word][:top]]
    return Neighbours(query, bool(len(found)), words, ngrams)
