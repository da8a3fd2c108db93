"""An external sort that only groups: records are dealt onto piles on disk, and read back a pile at a time."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ngram2vec.storage.arrays import Array, DiskArray, offsets_of


class Piles:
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
