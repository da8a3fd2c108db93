"""Dense and sparse vectors as native files."""

from dataclasses import asdict, replace

import numpy as np
from numpy.typing import DTypeLike

from ngram2vec.core.arrays import Array
from ngram2vec.core.folders import META_NAME
from ngram2vec.core.limits import MAX_CHARACTERS, MAX_COLUMNS
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.formats.keys import check_size
from ngram2vec.formats.native import NativeFile, NativeWriter
from ngram2vec.formats.native_sparse import load_matrix
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors, SparseVectors
from ngram2vec.formats.subword_vectors import SubwordVectors
from ngram2vec.formats.vocabulary_files import load_counts
from ngram2vec.text.tokenizer import Tokenizer

FLOATS: list[DTypeLike] = [np.float32, np.float16]


def save_dense(
    writer: NativeWriter, vectors: DenseVectors, workspace: Workspace, dtype: DTypeLike = np.float32
) -> None:
    def save_rows(name: str, side: DenseVectors) -> None:
        stored = writer.array(name, dtype, (side.size,))
        for block in side.blocks(lambda _, matrix: _narrowed(matrix, dtype), workspace.threads):
            stored.append(block)

    writer.save_tokens("tokens", vectors.tokens)
    save_rows("vectors", vectors)
    if vectors.contexts:
        writer.save_tokens("contexts", vectors.contexts.tokens)
        save_rows("context_vectors", vectors.contexts)
    writer.statistics["size"] = vectors.size
    if np.dtype(dtype) != np.float32:
        writer.version = 2
    if vectors.cleaning:
        writer.settings["cleaning"] = asdict(vectors.cleaning)
    if vectors.counts is not None and (vectors.cleaning or vectors.spelling):
        writer.save("tokens_counts", vectors.counts)
    if vectors.spelling:
        writer.settings.update(minn=vectors.spelling.minn, maxn=vectors.spelling.maxn)
        writer.save("spelling_hashes", vectors.spelling.hashes)
        writer.save("spelling_vectors", _narrowed(vectors.spelling.rows, dtype))


def _narrowed(matrix: Array, dtype: DTypeLike) -> Array:
    if np.dtype(dtype) == np.float16 and np.abs(matrix).max(initial=0) > np.finfo(np.float16).max:
        raise InputError("the vectors have values that are too large for float16; leave out --dtype")
    return matrix.astype(dtype, copy=False)


def load_vectors(native: NativeFile) -> AnyVectors:
    tokens = native.tokens("tokens")
    contexts = native.tokens("contexts") if native.has("contexts") else None
    if native.kind == "sparse vectors":
        shape = len(tokens), native.number("columns", MAX_COLUMNS)
        if contexts is not None and len(contexts) != shape[1]:
            raise native.damaged("contexts.txt")
        return SparseVectors(tokens, load_matrix(native, shape, [np.float32]), contexts)
    matrix = native.array("vectors", FLOATS, (len(tokens), None))
    (size,) = matrix.row_shape
    check_size(size, native.path)
    vectors = replace(DenseVectors.on_disk(tokens, matrix), cleaning=_cleaning_rules(native))
    if contexts is not None:
        context_matrix = native.array("context_vectors", FLOATS, (len(contexts), size))
        vectors = replace(vectors, contexts=DenseVectors.on_disk(contexts, context_matrix))
    if vectors.cleaning or native.has("tokens_counts"):
        vectors = replace(vectors, counts=load_counts(native, "tokens", len(tokens)))
    return vectors.with_spelling(_spelling(native, size)) if "maxn" in native.settings else vectors


def _cleaning_rules(native: NativeFile) -> Tokenizer | None:
    if "cleaning" not in native.settings:
        return None
    try:
        return Tokenizer(**{"version": 1} | native.settings["cleaning"])
    except (TypeError, AttributeError):
        raise native.damaged(META_NAME) from None


def _spelling(native: NativeFile, size: int) -> SubwordVectors:
    rows = native.array("spelling_vectors", FLOATS, (None, size))
    hashes = native.load("spelling_hashes", np.int32, len(rows))
    if (np.diff(hashes, prepend=-1) <= 0).any():
        raise native.damaged("spelling_hashes.npy")
    minn, maxn = (native.number(name, MAX_CHARACTERS) for name in ("minn", "maxn"))
    return SubwordVectors(minn, maxn, hashes, rows.view(0, len(rows)))
