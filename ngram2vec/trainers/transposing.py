"""The transpose of a sparse matrix on disk."""

import numpy as np

from ngram2vec._kernels.counting_sort import sort_into_groups
from ngram2vec._kernels.token_table import tally
from ngram2vec.core.arrays import Array, balanced_ranges, offsets_of
from ngram2vec.core.bucket_sort import BYTES_FOR_A_THREAD, bucket_sorted
from ngram2vec.core.sparse import SparseMatrix
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace

ENTRY = np.dtype([("row", np.int32), ("column", np.int32), ("value", np.float32)])
BATCH_CELLS, MOST_BUCKETS = 1 << 20, 1024


def transposed(matrix: SparseMatrix, workspace: Workspace) -> SparseMatrix:
    """Returns the transpose. The cells are sorted into buckets by ranges of columns, and each bucket is then
    sorted in memory."""
    batches, in_column = matrix.ranges(BATCH_CELLS), np.zeros(matrix.n_columns, np.int64)
    for span in batches:
        tally(matrix.rows(*span).columns.view(np.uint32), in_column)
    indptr = offsets_of(in_column)
    spans = balanced_ranges(indptr, max(BATCH_CELLS // 4, len(matrix) // MOST_BUCKETS))
    bucket_of = np.repeat(np.arange(len(spans), dtype=np.int32), [hi - lo for lo, hi in spans])

    def sizes(span: tuple[int, int]) -> Array:
        counts = np.zeros(len(spans), np.int64)
        tally(bucket_of.take(matrix.rows(*span).columns).view(np.uint32), counts)
        return counts

    def grouped(span: tuple[int, int]) -> tuple[Array, Array]:
        rows = matrix.rows(*span)
        entries = np.empty(len(rows.columns), ENTRY)
        entries["row"], entries["column"], entries["value"] = rows.row_ids(), rows.columns, rows.values
        return sort_into_groups(entries, bucket_of.take(rows.columns), len(spans))

    buckets = bucket_sorted(batches, sizes, grouped, ENTRY, workspace)

    def sorted_bucket(bucket: int) -> tuple[Array, Array]:
        entries, (lo, hi) = buckets.read(bucket), spans[bucket]
        entries, _ = sort_into_groups(entries, entries["column"] - lo, hi - lo)
        return entries["row"].copy(), entries["value"].copy()

    columns, values = workspace.array(np.int32), workspace.array(np.float32)
    threads = workspace.threads_within(workspace.memory, BYTES_FOR_A_THREAD)
    for own_columns, own_values in in_order(sorted_bucket, range(len(spans)), threads, "transposing"):
        columns.append(own_columns)
        values.append(own_values)
    buckets.records.discard()
    return SparseMatrix(matrix.path, indptr, columns, values, matrix.shape[0])
