"""Leaves out the lines of a corpus that it has had before, such as boilerplate, signatures and reposts."""

from collections.abc import Iterable, Iterator

import numpy as np
from xxhash import xxh3_64_intdigest

from ngram2vec.core.arrays import Array
from ngram2vec.text.tokens import Tokens


def line_hashes(lines: list[bytes]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, lines), np.uint64, len(lines))


def only_lines(block: bytes, is_kept: Array) -> bytes:
    return block if is_kept.all() else Tokens(block).take(np.flatnonzero(is_kept)).text


class RepeatFilter:
    """Remembers each line by a hash of 64 bits, so it needs 8 bytes for each different line."""

    def __init__(self) -> None:
        # Sorted runs of hashes, each over twice as long as the next, so that there are few to search.
        self.runs: list[Array] = []
        self.n_repeats = 0

    def are_new(self, hashes: Array) -> Array:
        """Returns for each line's hash whether this is its first occurrence, here or in any earlier call."""
        new, first_places = np.unique(hashes, return_index=True)
        for run in self.runs:
            is_new = run.take(np.searchsorted(run, new), mode="clip") != new
            new, first_places = new[is_new], first_places[is_new]
        while self.runs and len(self.runs[-1]) <= 2 * len(new):
            new = np.sort(np.concatenate([self.runs.pop(), new]), kind="stable")
        if len(new):
            self.runs.append(new)
        self.n_repeats += len(hashes) - len(first_places)
        return np.bincount(first_places, minlength=len(hashes)) > 0

    def __call__(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Yields the blocks, which are whole lines, with only the first occurrence of each line."""
        for block in blocks:
            yield only_lines(block, self.are_new(line_hashes(block.split(b"\n")[:-1])))
