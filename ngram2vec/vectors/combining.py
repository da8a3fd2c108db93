"""One set of vectors from several models."""

from dataclasses import replace
from functools import partial

import numpy as np

from ngram2vec.core.arrays import BLOCK_VALUES, Array, ranges, unit_rows
from ngram2vec.core.limits import MAX_SIZE
from ngram2vec.core.threads import in_order
from ngram2vec.errors import InputError
from ngram2vec.formats.plain_vectors import DenseVectors
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.composing import Composer
from ngram2vec.vectors.lookup import Lookup
from ngram2vec.vectors.subword_fit import fit_spelling
from ngram2vec.vectors.whitening import N_FITTED

COMPOSED_SHARE = 0.45
MOST_WEIGHT = 2000  # in the principal components: a token's count, up to where its vector is sure


def centred(part: DenseVectors, tokens: Tokens) -> DenseVectors:
    """The part's vectors of these tokens, at length 1 about their mean. A token that it lacks gets zeros."""
    own_ids = part.tokens.find(tokens)
    total = np.zeros(part.size)
    for lo, hi in ranges(len(tokens), BLOCK_VALUES // part.size):
        total += unit_rows(part.rows_or_zeros(own_ids[lo:hi])).sum(axis=0, dtype=np.float64)
    mean = (total / max(1, int(np.count_nonzero(own_ids >= 0)))).astype(np.float32)

    def rows(ids: Array) -> Array:
        matrix = unit_rows(part.rows_or_zeros(own_ids[ids]))
        matrix[matrix.any(axis=1)] -= mean
        return unit_rows(matrix)

    return DenseVectors(tokens, part.size, rows)


def spelt_part(part: DenseVectors, threads: int) -> DenseVectors:
    """What each word's character n-grams predict of its vector. It draws the forms of a word together, and
    steadies rare words."""
    words = part.take(np.flatnonzero(part.tokens.are_words))
    targets = centred(words, words.tokens).matrix()
    spelling = fit_spelling(words.tokens, targets, threads)
    return DenseVectors.of(words.tokens, spelling.vectors(words.tokens))


def combined(
    parts: list[DenseVectors], weights: list[float], size: int, threads: int, counts: Array | None = None
) -> DenseVectors:
    """Side by side, with each part at the length √weight, two tokens' cosine is the weighted mean of their
    cosines in the parts. The principal components keep as much of that as `size` dimensions can. With
    `counts`, they keep more of frequent tokens than of the noise of rare ones."""
    tokens, width = parts[0].tokens, sum(part.size for part in parts)
    if not size <= width <= MAX_SIZE:
        raise InputError(
            f"the files have {width:,} dimensions together; they need from --size to {MAX_SIZE:,}"
        )
    centred_parts = list(in_order(partial(centred, tokens=tokens), parts, threads, "centring"))
    lengths = np.sqrt(np.array(weights) / sum(weights)).astype(np.float32)

    def joined(ids: Array) -> Array:
        return np.hstack(
            [part.rows(ids) * length for part, length in zip(centred_parts, lengths, strict=True)]
        )

    def gram(span: tuple[int, int]) -> Array:
        rows = joined(np.arange(*span))
        if counts is not None:
            rows *= np.sqrt(np.minimum(counts[slice(*span)], MOST_WEIGHT), dtype=np.float32)[:, None]
        return rows.T @ rows

    spans = ranges(len(tokens), BLOCK_VALUES // width)
    scatter = sum(in_order(gram, spans, threads, "combining"), np.zeros((width, width)))
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :size].astype(np.float32)
    return DenseVectors(tokens, size, lambda ids: joined(ids) @ axes, counts=counts)


def combined_with_phrases(
    parts: list[DenseVectors], weights: list[float], size: int, threads: int, counts: Array | None
) -> DenseVectors:
    """The words alone choose the components. A phrase's vector is then drawn towards the sum of its words,
    which stands in for the parts that lack it, and steadies a rare one."""
    tokens = parts[0].tokens
    if not tokens.are_words.any():
        raise InputError("--compose needs vectors of words in the first file")
    importance = np.where(tokens.are_words, 1 if counts is None else counts, 0)
    matrix = combined(parts, weights, size, threads, importance).matrix()
    vectors = replace(DenseVectors.of(tokens, matrix), counts=counts)
    composer, phrases = Composer(vectors, Lookup(tokens, "keep")), np.flatnonzero(tokens.orders > 1)
    usual_length = np.linalg.norm(matrix[:N_FITTED][tokens.are_words[:N_FITTED]], axis=1).mean()
    for lo, hi in ranges(len(phrases), BLOCK_VALUES // size):
        ids = phrases[lo:hi]
        mixed = unit_rows(matrix[ids]) + COMPOSED_SHARE * composer.rows(tokens.take(ids).tolist())
        matrix[ids] = usual_length * unit_rows(mixed)
    return vectors
