"""One set of vectors from several models."""

import numpy as np

from ngram2vec.data.vectors import BLOCK_VALUES, MAX_SIZE, DenseVectors, unit_rows
from ngram2vec.errors import InputError
from ngram2vec.runtime.threads import in_order
from ngram2vec.storage.arrays import Array, ranges


def combined(parts: list[DenseVectors], weights: list[float], size: int, threads: int) -> DenseVectors:
    """Side by side, with each part at the length √weight, two tokens' cosine is the weighted mean of their
    cosines in the parts. The principal components keep as much of that as `size` dimensions can."""
    tokens, width = parts[0].tokens, sum(part.size for part in parts)
    if not size <= width <= MAX_SIZE:
        raise InputError(
            f"the files have {width:,} dimensions together; they need from --size to {MAX_SIZE:,}"
        )
    own_ids = [part.tokens.find(tokens) for part in parts]
    blocks = [np.arange(lo, hi) for lo, hi in ranges(len(tokens), BLOCK_VALUES // width)]

    def mean(part: DenseVectors, own: Array) -> Array:
        sums = (unit_rows(part.rows_or_zeros(own[ids])).sum(axis=0, dtype=np.float64) for ids in blocks)
        return (sum(sums, np.zeros(part.size)) / max(1, int(np.count_nonzero(own >= 0)))).astype(np.float32)

    means = list(map(mean, parts, own_ids))

    def joined(ids: Array) -> Array:
        columns = []
        for part, own, centre, weight in zip(parts, own_ids, means, weights, strict=True):
            rows = unit_rows(part.rows_or_zeros(own[ids]))
            rows[rows.any(axis=1)] -= centre
            columns.append(unit_rows(rows) * np.float32(np.sqrt(weight / sum(weights))))
        return np.hstack(columns)

    def gram(ids: Array) -> Array:
        rows = joined(ids)
        return rows.T @ rows

    scatter = sum(in_order(gram, blocks, threads, "combining"), np.zeros((width, width)))
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :size].astype(np.float32)
    return DenseVectors(tokens, size, lambda ids: joined(ids) @ axes)
