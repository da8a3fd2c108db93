"""Opens vectors in any format by their content, and writes them in the format that a name picks."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ngram2vec._kernels.decimals import format_rows
from ngram2vec.core.arrays import Array, finite
from ngram2vec.core.compression import format_suffix, open_input
from ngram2vec.core.foreign import refuse_foreign
from ngram2vec.core.outputs import Output
from ngram2vec.core.sparse import Rows
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.formats.fasttext_bin import is_fasttext, read_fasttext, write_fasttext
from ngram2vec.formats.native import NativeFile, NativeWriter
from ngram2vec.formats.native_sparse import save_matrix
from ngram2vec.formats.native_subwords import MODEL_KIND, load_model, save_model
from ngram2vec.formats.native_vectors import load_vectors, save_dense
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.formats.text_vectors import read_text_vectors
from ngram2vec.formats.word2vec_bin import (
    HEAD_BYTES,
    NOT_IN_TEXT,
    binary_rows,
    is_word2vec_binary,
    read_binary_vectors,
)
from ngram2vec.text.tokens import Tokens

log = logging.getLogger(__name__)

CHECKPOINT_KIND = "checkpoint"
KINDS = ["dense vectors", "sparse vectors", MODEL_KIND, CHECKPOINT_KIND]


def read_model_or_vectors(path: Path, workspace: Workspace) -> SubwordWeights | AnyVectors:
    if path.is_dir():
        native = NativeFile(path, KINDS, workspace)
        return load_model(native) if native.kind == MODEL_KIND else load_vectors(native)
    if path.is_file():  # a pipe cannot be read twice, so it is taken for text
        with open_input(path) as file:
            head = file.read(HEAD_BYTES)
        refuse_foreign(path, head)
        if is_fasttext(head):
            return read_fasttext(path, workspace)
        if is_word2vec_binary(head, path):
            return read_binary_vectors(path, workspace)
        if format_suffix(path) == ".bin" and NOT_IN_TEXT.search(head):
            raise InputError(
                f"{path}: is binary, but neither word2vec's nor fastText's format; if it is Stanford GloVe's "
                "vectors.bin, which has no tokens, use the vectors.txt that `glove -binary 2` writes"
            )
    return read_text_vectors(path, workspace)


def read_vectors(path: Path, workspace: Workspace) -> AnyVectors:
    return vectors_of(read_model_or_vectors(path, workspace), workspace)


def vectors_of(found: SubwordWeights | AnyVectors, workspace: Workspace) -> AnyVectors:
    """Of a model, its word vectors. They are composed once, unless its file holds them."""
    if not isinstance(found, SubwordWeights):
        return found
    vectors = found.vectors()
    stored = workspace.array(np.float32, (found.size,)) if found.composed is None else found.composed
    if found.composed is None:
        for block in vectors.blocks(lambda _, matrix: matrix, workspace.threads):
            stored.append(block)
    return replace(vectors, rows=lambda ids: finite(stored.take(ids)), stored=stored)


def write_dense(output: Output, vectors: DenseVectors, workspace: Workspace, *, header: bool = True) -> None:
    if output.is_native:
        with NativeWriter(output, "dense vectors") as writer:
            save_dense(writer, vectors, workspace)
        return
    encode = partial(binary_rows if output.is_binary else dense_lines, vectors.tokens)
    head = [b"%d %d\n" % (len(vectors.tokens), vectors.size)] if header else []
    output.write(chain(head, vectors.blocks(encode, workspace.threads)))


def write_word_vectors(
    output: Output, vectors: DenseVectors, workspace: Workspace, *, header: bool = True
) -> None:
    """Without their context vectors, which a native file would otherwise hold too."""
    write_dense(output, replace(vectors, contexts=None), workspace, header=header)


def write_model(output: Output, model: SubwordWeights, workspace: Workspace) -> None:
    if output.is_native:
        save_model(output, model, workspace)
        return
    if model.layout.architecture == "sent2vec":
        raise UsageError(
            f"{output.path}: fastText's format cannot hold Sent2Vec; name it *.n2v, or pass --vectors_only"
        )
    if model.layout.first_word:
        log.warning(
            "%s has the same word vectors, but no word n-grams, and other sentence vectors; *.n2v has all",
            output.path,
        )
    write_fasttext(output, model)


def dense_lines(tokens: Tokens | None, first: int, matrix: Array) -> Array:
    indptr = np.arange(len(matrix) + 1) * matrix.shape[1]
    text, starts = (None, None) if tokens is None else (tokens.text, tokens.starts[first:])
    return format_rows(text, starts, indptr, matrix.ravel())


def check_takes_sparse(output: Output) -> None:
    if output.is_binary:
        raise UsageError(f"{output.path}: sparse vectors have no *.bin format; name it *.n2v or *.txt")


def write_sparse(
    output: Output,
    tokens: Tokens,
    n_columns: int,
    contexts: Tokens | None,
    blocks: Iterable[Rows],
    workspace: Workspace,
) -> None:
    if output.is_native:
        with NativeWriter(output, "sparse vectors") as writer:
            writer.save_tokens("tokens", tokens)
            if contexts is not None:
                writer.save_tokens("contexts", contexts)
            writer.settings["columns"] = n_columns
            save_matrix(writer, blocks, np.float32)
        return

    def lines(rows: Rows) -> Array:
        return format_rows(tokens.text, tokens.starts[rows.first :], rows.indptr, rows.values, rows.columns)

    head = [b"%d %d\n" % (len(tokens), n_columns)]
    output.write(chain(head, in_order(lines, blocks, workspace.threads, "writing vectors")))
