"""Sorted runs on disk, and their merge.

All runs of a matrix share one grid of row boundaries and remember their byte offsets at it. A merge task
takes a range of the grid and reads just those bytes from each run, one file at a time.
"""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ngram2vec._kernels.stripes import Stripe, encode, merge
from ngram2vec.data.sparse import Rows
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array, balanced_ranges, offsets_of, read_into

GRID_POINTS = 4096
MAX_FAN_IN = 256
PARTITION_BYTES = 1 << 21


@dataclass(frozen=True)
class Run:
    path: Path
    offsets: Array


@dataclass(frozen=True)
class RunStore:
    """Where the runs of one matrix go. `unit` is the commonest sum, which a run does not spell out."""

    folder: Path
    shape: tuple[int, int]
    unit: int

    @cached_property
    def grid(self) -> Array:
        """Geometric, since by Zipf's law rows r … 2r hold about as much whatever r is."""
        points = np.geomspace(1, self.shape[0], GRID_POINTS).astype(np.int64)
        return np.array(sorted({0, *points.tolist(), self.shape[0]}))

    def write(self, blocks: Iterable[Rows]) -> Run:
        """The blocks follow each other from row 0. They may end before the matrix does."""
        offsets, done = np.empty(len(self.grid), np.int64), 0
        with tempfile.NamedTemporaryFile(dir=self.folder, prefix="run-", delete=False) as file:
            for rows in blocks:
                data, row_offsets = encode(*rows, self.unit)
                stop = int(np.searchsorted(self.grid, rows.stop))
                offsets[done:stop], done = file.tell() + row_offsets[self.grid[done:stop] - rows.first], stop
                file.write(data.data)
            offsets[done:] = file.tell()
        return Run(Path(file.name), offsets)

    def merge_partition(self, runs: list[Run], lo: int, hi: int) -> Rows:
        """The summed rows between grid points lo and hi."""
        bounds = offsets_of([run.offsets[hi] - run.offsets[lo] for run in runs])
        data = np.empty(bounds[-1], np.uint8)
        for index, run in enumerate(runs):
            with run.path.open("rb", buffering=0) as file:
                read_into(data[bounds[index] : bounds[index + 1]], file, run.offsets[lo])
        first, stop = int(self.grid[lo]), int(self.grid[hi])
        return Rows(first, *merge(data, bounds, first, stop, self.unit, Stripe(self.shape[1])))

    def merge(self, runs: list[Run], workspace: Workspace) -> Iterator[Rows]:
        """All rows in order. Too many runs are merged in rounds. Removes the runs."""
        while len(runs) > MAX_FAN_IN:
            runs = [*runs[MAX_FAN_IN:], self.write(self.merge(runs[:MAX_FAN_IN], workspace))]
        offsets = np.sum([run.offsets for run in runs], axis=0)
        partitions = balanced_ranges(offsets, workspace.batch(16, PARTITION_BYTES))
        yield from workspace.map(lambda span: self.merge_partition(runs, *span), partitions, "merging")
        for run in runs:
            run.path.unlink()
