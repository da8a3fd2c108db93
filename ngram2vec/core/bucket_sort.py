"""An external sort that only groups: records are dealt onto piles on disk, and read back a pile at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from ngram2vec.core.arrays import Array, DiskArray, offsets_of
from ngram2vec.core.threads import Item, in_order, share
from ngram2vec.core.workspace import Workspace


class Buckets:
    """`sizes` says how many records each pile will get. A pile keeps their order."""

    def __init__(self, records: DiskArray, sizes: Array) -> None:
        self.records = records
        self.starts = offsets_of(sizes)
        records.length = int(self.starts[-1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def fill(self, batches: Iterable[tuple[Array, Array]]) -> None:
        """Each batch is what `sort_into_groups` gives: records in order of their piles, and each pile's
        start."""
        ends = self.starts[:-1]
        for grouped, starts in batches:
            self.put(ends, grouped, starts)
            ends = ends + np.diff(starts)

    def put(self, places: Array, grouped: Array, starts: Array) -> None:
        """Writes one batch, whose records go to these places, one for each pile."""
        for place, (lo, hi) in zip(places.tolist(), pairwise(starts.tolist()), strict=True):
            if lo < hi:
                self.records.write(place, grouped[lo:hi])

    def read(self, pile: int) -> Array:
        lo, hi = self.starts[pile : pile + 2].tolist()
        return self.records.read(lo, hi) if lo < hi else np.empty(0, self.records.dtype)


BYTES_FOR_A_THREAD = 1 << 28  # a batch of some million records, in several copies


def bucket_sorted(
    batches: Sequence[Item],
    sizes: Callable[[Item], Array],
    grouped: Callable[[Item], tuple[Array, Array]],
    dtype: DTypeLike,
    workspace: Workspace,
) -> Buckets:
    """`sizes` says how many records a batch has for each pile, and `grouped` gives them as `sort_into_groups`
    does. With the sizes, each batch knows its places beforehand, and a pile has the batches in their
    order."""
    threads = workspace.threads_within(workspace.memory, BYTES_FOR_A_THREAD)
    counts = np.stack(list(in_order(sizes, batches, threads, "sorting")))
    piles = Buckets(workspace.array(dtype), counts.sum(axis=0))
    places = piles.starts[:-1] + counts.cumsum(axis=0) - counts

    def deal(indices: Iterator[int]) -> None:
        for index in indices:
            piles.put(places[index], *grouped(batches[index]))

    share(deal, range(len(batches)), threads, "sorting")
    return piles
