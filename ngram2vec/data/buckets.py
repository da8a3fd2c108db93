"""An external sort that only groups: records are read back a bucket at a time."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ngram2vec._kernels.buckets import by_bucket
from ngram2vec.data.arrays import Array, DiskArray, offsets_of
from ngram2vec.data.workspace import Workspace
from ngram2vec.parallel import in_order


class Buckets:
    """`batch(lo, hi)` gives records and the int32 bucket of each. A bucket keeps its records' order."""

    def __init__(
        self,
        batch: Callable[[int, int], tuple[Array, Array]],
        batches: list[tuple[int, int]],
        sizes: Array,
        records: DiskArray,
        workspace: Workspace,
    ) -> None:
        self.records, self.starts = records, offsets_of(sizes)
        ends = self.starts[:-1].tolist()
        for grouped, starts in in_order(
            lambda span: by_bucket(*batch(*span), len(sizes)), batches, workspace.threads, "sorting"
        ):
            for bucket, (lo, hi) in enumerate(pairwise(starts.tolist())):
                if lo < hi:
                    records.write(ends[bucket], grouped[lo:hi])
                    ends[bucket] += hi - lo

    def __len__(self) -> int:
        return len(self.starts) - 1

    def read(self, bucket: int) -> Array:
        lo, hi = self.starts[bucket : bucket + 2].tolist()
        return self.records.read(lo, hi) if lo < hi else np.empty(0, self.records.dtype)
