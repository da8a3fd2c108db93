"""Opens vectors in any format by their content, and writes them in the format that a name picks."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ngram2vec._kernels.decimals import format_rows
from ngram2vec.data.arrays import Array
from ngram2vec.data.native import NativeFile, NativeWriter
from ngram2vec.data.outputs import Output
from ngram2vec.data.sparse import Rows, SparseMatrix, save_rows
from ngram2vec.data.text import open_input
from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vector_binary import binary_rows, looks_binary, read_binary_vectors
from ngram2vec.data.vector_text import check_size, read_text_vectors
from ngram2vec.data.vectors import MAX_COLUMNS, DenseVectors, SparseVectors, Vectors
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import UsageError
from ngram2vec.parallel import in_order


def read_vectors(path: Path, workspace: Workspace) -> Vectors:
    if path.is_dir():
        return _load(NativeFile(path, ["dense vectors", "sparse vectors"], workspace))
    if path.is_file():  # a pipe cannot be read twice, so it is taken for text
        with open_input(path) as file:
            head = file.read(1 << 16)
        if looks_binary(head):
            return read_binary_vectors(path, workspace)
    return read_text_vectors(path, workspace)


def _load(native: NativeFile) -> Vectors:
    tokens = native.tokens("tokens")
    contexts = native.tokens("contexts") if native.has("contexts") else None
    if native.kind == "sparse vectors":
        shape = len(tokens), native.number("columns", MAX_COLUMNS)
        if contexts is not None and len(contexts) != shape[1]:
            raise native.damaged("contexts.txt")
        return SparseVectors(tokens, SparseMatrix.load(native, shape, [np.float32]), contexts)
    matrix = native.array("vectors", [np.float32], (len(tokens), None))
    (size,) = matrix.row_shape
    check_size(size, native.path)
    if contexts is None:
        return DenseVectors(tokens, size, matrix.take)
    context_matrix = native.array("context_vectors", [np.float32], (len(contexts), size))
    return DenseVectors(tokens, size, matrix.take, DenseVectors(contexts, size, context_matrix.take))


def write_dense(output: Output, vectors: DenseVectors, workspace: Workspace, *, header: bool = True) -> None:
    if output.is_native:
        with NativeWriter(output, "dense vectors") as writer:
            save_dense(writer, vectors, workspace)
        return
    encode = partial(binary_rows if output.is_binary else dense_lines, vectors.tokens)
    head = [b"%d %d\n" % (len(vectors.tokens), vectors.size)] if header else []
    output.write(chain(head, vectors.blocks(encode, workspace.threads)))


def save_dense(writer: NativeWriter, vectors: DenseVectors, workspace: Workspace) -> None:
    for side, names in (
        (vectors, ("tokens", "vectors")),
        (vectors.contexts, ("contexts", "context_vectors")),
    ):
        if side is not None:
            writer.save_tokens(names[0], side.tokens)
            stored = writer.array(names[1], np.float32, (side.size,))
            for block in side.blocks(lambda _, matrix: matrix, workspace.threads):
                stored.append(block)
    writer.statistics["size"] = vectors.size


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
            save_rows(writer, blocks, np.float32)
        return

    def lines(rows: Rows) -> Array:
        return format_rows(tokens.text, tokens.starts[rows.first :], rows.indptr, rows.values, rows.columns)

    head = [b"%d %d\n" % (len(tokens), n_columns)]
    output.write(chain(head, in_order(lines, blocks, workspace.threads, "writing vectors")))
