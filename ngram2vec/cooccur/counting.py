"""Counts pairs within a memory budget: map tasks spill sorted runs, and merge tasks join them by row."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ngram2vec._kernels.stripes import PairCounter
from ngram2vec.cooccur.runs import Run, RunStore
from ngram2vec.data.allocator import release_freed_memory
from ngram2vec.data.arrays import Array, balanced_ranges, offsets_of
from ngram2vec.data.pairs import PairBlock
from ngram2vec.data.sparse import Rows
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.parallel import stop_if_asked

log = logging.getLogger(__name__)

CORNER_SIDE = 1024  # 8 MB of counts, which stay in the last-level cache
BYTES_PER_PAIR = 12  # as it arrives, and again in its row
BUFFER_SHARE = 0.65  # of the memory; the rest is for the blocks of pairs and of rows in flight
MIN_TASK_BYTES = 2 * 10**6


def count_pairs(
    block: Callable[[int], PairBlock],
    n_blocks: int,
    shape: tuple[int, int],
    workspace: Workspace,
    *,
    weighted_win: int | None = None,
    corner_side: int = CORNER_SIDE,
) -> Iterator[Rows]:
    """The matrix of counts, as int64. With `weighted_win`, a pair weighs 1 / distance, in float64.

    Weights are summed as whole multiples of 1 / scale, so that the order of the additions cannot matter.
    """
    win = weighted_win or 1
    # Exact for distances up to 20, and within one part in a million beyond.
    scale = math.lcm(*range(1, min(win, 20) + 1))
    weights = np.rint(scale / np.arange(1, win + 1)).astype(np.uint64)
    if shape[1] << (win - 1).bit_length() > 1 << 32:
        raise InputError(
            f"{shape[1]:,} contexts are too many for --distance_weight with --win {win}; lower it"
        )
    threads = max(1, min(workspace.task_threads, workspace.memory // MIN_TASK_BYTES))
    task_bytes = int(workspace.memory * BUFFER_SHARE) // threads
    while corner_side > max(shape) or 8 * corner_side**2 > task_bytes / 8:
        corner_side //= 2
    store = RunStore(workspace.folder, shape, scale)
    capacity = (task_bytes - 8 * corner_side**2) // BYTES_PER_PAIR
    task = MapTask(block, store, weights, corner_side, capacity, workspace.batch(32, 1 << 19))
    release_freed_memory()
    runs = [run for runs in workspace.share(task, range(n_blocks), "counting", threads) for run in runs]
    log.info("spilled %d runs, %s bytes", len(runs), f"{sum(run.offsets[-1] for run in runs):,}")
    for rows in store.merge(runs, workspace):
        yield rows if weighted_win is None else rows._replace(values=rows.values / scale)


@dataclass(frozen=True)
class MapTask:
    """Turns blocks of pairs into runs: one whenever `capacity` pairs are pending, and the corner's last."""

    block: Callable[[int], PairBlock]
    store: RunStore
    weights: Array
    corner_side: int
    capacity: int
    batch: int

    def __call__(self, blocks: Iterable[int]) -> list[Run]:
        counter = PairCounter(*self.store.shape, self.capacity, self.corner_side, self.weights)
        runs = []
        for index in blocks:
            pairs, distances = self.block(index)
            while (taken := counter.add(pairs, distances)) < len(pairs):
                runs.append(self._spill(counter))
                pairs, distances = pairs[taken:], None if distances is None else distances[taken:]
        if len(counter):
            runs.append(self._spill(counter))
        corner = counter.corner[: self.store.shape[0]].view(np.int64)
        filled = corner > 0
        columns = filled.nonzero()[1].astype(np.int32)
        return [*runs, self.store.write([Rows(0, offsets_of(filled.sum(axis=1)), columns, corner[filled])])]

    def _spill(self, counter: PairCounter) -> Run:
        def blocks() -> Iterator[Rows]:
            for lo, hi in balanced_ranges(counter.sort(), self.batch):
                stop_if_asked()
                yield Rows(lo, *counter.rows(lo, hi))

        return self.store.write(blocks())
