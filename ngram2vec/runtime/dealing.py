"""Fills piles on disk from many threads."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from ngram2vec.runtime.threads import Item, in_order, share
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array
from ngram2vec.storage.piles import Piles

BYTES_FOR_A_THREAD = 1 << 28  # a batch of some million records, in several copies


def dealt_onto_piles(
    batches: Sequence[Item],
    sizes: Callable[[Item], Array],
    grouped: Callable[[Item], tuple[Array, Array]],
    dtype: DTypeLike,
    workspace: Workspace,
) -> Piles:
    """`sizes` says how many records a batch has for each pile, and `grouped` gives them as `sort_into_groups`
    does. With the sizes, each batch knows its places beforehand, and a pile has the batches in their
    order."""
    threads = workspace.threads_within(workspace.memory, BYTES_FOR_A_THREAD)
    counts = np.stack(list(in_order(sizes, batches, threads, "sorting")))
    piles = Piles(workspace.array(dtype), counts.sum(axis=0))
    places = piles.starts[:-1] + counts.cumsum(axis=0) - counts

    def deal(indices: Iterator[int]) -> None:
        for index in indices:
            piles.put(places[index], *grouped(batches[index]))

    share(deal, range(len(batches)), threads, "sorting")
    return piles
