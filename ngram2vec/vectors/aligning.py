"""One model's vectors, rotated onto another's."""

import logging
from dataclasses import replace

import numpy as np

from ngram2vec.core.arrays import BLOCK_VALUES, Array, ranges, unit_rows
from ngram2vec.errors import InputError
from ngram2vec.formats.plain_vectors import DenseVectors

log = logging.getLogger(__name__)


def aligned_with(vectors: DenseVectors, target: DenseVectors) -> DenseVectors:
    """By the orthogonal map that makes the shared tokens' cosines with the target's vectors greatest in sum
    (Procrustes). Cosines within the model stay as they are."""
    if vectors.size != target.size:
        raise InputError(
            f"the vectors have {vectors.size} dimensions, and those of --align_to {target.size}; train both "
            "with one --size"
        )
    target_ids = target.tokens.find(vectors.tokens)
    shared = np.flatnonzero(target_ids >= 0)
    if len(shared) < vectors.size:
        raise InputError(
            f"the two files share {len(shared):,} tokens; a rotation in {vectors.size} dimensions needs at "
            "least as many"
        )
    products = np.zeros((vectors.size, vectors.size))
    for lo, hi in ranges(len(shared), BLOCK_VALUES // vectors.size):
        products += unit_rows(vectors.rows(shared[lo:hi])).T @ unit_rows(
            target.rows(target_ids[shared[lo:hi]])
        )
    left, singular, right = np.linalg.svd(products)
    log.info(
        "aligned %s shared tokens, to a mean cosine of %.3f", f"{len(shared):,}", singular.sum() / len(shared)
    )
    return _rotated(vectors, (left @ right).astype(np.float32))


def _rotated(vectors: DenseVectors, rotation: Array) -> DenseVectors:
    contexts = _rotated(vectors.contexts, rotation) if vectors.contexts else None
    rotated = replace(vectors, rows=lambda ids: vectors.rows(ids) @ rotation, contexts=contexts, stored=None)
    if vectors.spelling:
        return rotated.with_spelling(replace(vectors.spelling, rows=vectors.spelling.rows @ rotation))
    if from_characters := vectors.from_characters:
        return replace(rotated, from_characters=lambda words: from_characters(words) @ rotation)
    return rotated
