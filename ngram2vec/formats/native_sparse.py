"""A CSR matrix as a part of a native file, under the names that scipy.sparse.csr_array gives its arrays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from ngram2vec.core.sparse import Rows, SparseMatrix, append_rows
from ngram2vec.formats.native import NativeFile, NativeWriter


def load_matrix(native: NativeFile, shape: tuple[int, int], dtypes: list[DTypeLike]) -> SparseMatrix:
    indptr = native.load("indptr", np.int64, shape[0] + 1)
    if indptr[0] or indptr.min() < 0 or (np.diff(indptr) < 0).any():
        raise native.damaged("indptr.npy")
    cells = (int(indptr[-1]),)
    columns, values = native.array("indices", [np.int32], cells), native.array("data", dtypes, cells)
    return SparseMatrix(native.path, indptr, columns, values, shape[1])


def save_matrix(writer: NativeWriter, blocks: Iterable[Rows], dtype: DTypeLike) -> None:
    indptr = append_rows(blocks, writer.array("indices", np.int32), writer.array("data", dtype))
    writer.save("indptr", indptr)
    writer.statistics["cells"] = int(indptr[-1])
