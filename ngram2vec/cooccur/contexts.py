"""Pairs straight from a corpus: words and n-grams within a window."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngram2vec._kernels.draws import make_key
from ngram2vec._kernels.ngrams import NgramIndex
from ngram2vec._kernels.tokens import tally
from ngram2vec._kernels.windows import PairMaker
from ngram2vec.cooccur.ngrams import Lexicon
from ngram2vec.data.arrays import Array, DiskArray
from ngram2vec.data.corpus import spool_corpus
from ngram2vec.data.pairs import PairBlock, PairSource
from ngram2vec.data.vocabulary import Vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.parallel import share

log = logging.getLogger(__name__)

BLOCK_CANDIDATES = 1 << 18


@dataclass(frozen=True)
class Window:
    """With `fresh`, a context is subsampled anew for each centre, as in the original's n-gram mode."""

    win: int
    centre_order: int = 1
    context_order: int = 1
    overlap: bool = False
    dirty: bool = False
    dynamic: bool = False
    fresh: bool = False

    @property
    def order(self) -> int:
        return max(self.centre_order, self.context_order)


class WindowPairs:
    """Blocks of pairs from a spool. `keep` is each id's chance to survive subsampling; `new_ids` are its ids
    as a centre and as a context, or −1."""

    def __init__(
        self,
        spool: DiskArray,
        index: NgramIndex,
        window: Window,
        keep: Array,
        new_ids: tuple[Array, Array],
        seed: int,
        candidates: int = BLOCK_CANDIDATES,
    ) -> None:
        self.spool, self.index, self.window, self.seed = spool, index, window, seed
        self.step = max(1, candidates // ((2 * window.win + 1) * window.centre_order * window.context_order))
        self.n_blocks = -(-len(spool) // self.step)
        roles = [np.append(ids, -1).astype(np.int32) for ids in new_ids]
        self.maker = PairMaker(np.append(keep, 0).astype(np.float32), *roles, **vars(window))

    def block(self, number: int, epoch: int) -> PairBlock:
        """The pairs whose context starts in this block. Their centres may lie in its neighbours."""
        lo, hi = number * self.step, min((number + 1) * self.step, len(self.spool))
        margin = (self.window.win + self.window.order) * (8 if self.window.dirty else 1)
        while True:
            start, stop = max(0, lo - margin), min(hi + margin, len(self.spool))
            tokens = self.spool.read(start, stop)
            spans = self.index.spans(tokens, self.window.order)
            cuts, key = (start > 0, stop < len(self.spool)), make_key(self.seed, epoch)
            if found := self.maker.pairs(tokens, spans, start, lo - start, hi - start, *cuts, key):
                return found
            margin *= 4


class FirstPass:
    """Keeps on disk each block of epoch 0 that has at most one pair a token. Under strong subsampling,
    reading those again is much cheaper than drawing them again."""

    def __init__(self, source: WindowPairs, workspace: Workspace) -> None:
        self.source = source
        self.sizes: dict[int, int] = {}
        self.pairs, self.distances = workspace.array(np.int32, (2,)), workspace.array(np.uint8)
        self.pairs.length = self.distances.length = source.n_blocks * source.step

    def draw(self, number: int) -> Array:
        pairs, distances = self.source.block(number, 0)
        if len(pairs) <= self.source.step and distances is not None:
            self.pairs.write(number * self.source.step, pairs)
            self.distances.write(number * self.source.step, distances)
            self.sizes[number] = len(pairs)
        return pairs

    def recall(self, number: int, new_ids: tuple[Array, Array]) -> PairBlock:
        span = number * self.source.step, number * self.source.step + self.sizes[number]
        pairs = self.pairs.read(*span)
        for column, ids in zip(pairs.T, new_ids, strict=True):
            column[:] = ids.take(column)
        return pairs, self.distances.read(*span)


def corpus_pairs(
    path: Path, vocabulary: Vocabulary, window: Window, sub: float, seed: int, workspace: Workspace
) -> PairSource:
    """Reads the corpus, and passes over its pairs once to rank the centres and contexts by their counts."""
    orders = vocabulary.tokens.orders
    if window.order > 1 and orders.max() == 1:
        raise InputError(
            f"{vocabulary.path}: has no n-grams; make it with corpus2vocab --feature ngram "
            f"--order {window.order}"
        )
    lexicon = Lexicon.of(vocabulary.tokens, window.order)
    spool, occurrences = spool_corpus(path, lexicon.tokens, workspace)
    size, words = len(lexicon.tokens), orders == 1

    keep = np.zeros(size)
    total = vocabulary.counts[words].sum()
    keep[: len(vocabulary)] = np.sqrt(sub * total / np.maximum(vocabulary.counts, 1)) if sub else 1

    def blocks(new_ids: tuple[Array, Array]) -> WindowPairs:
        candidates = workspace.batch(16, BLOCK_CANDIDATES)
        return WindowPairs(spool, lexicon.index, window, keep, new_ids, seed, candidates)

    own_ids = np.where(np.arange(size) < len(vocabulary), np.arange(size), -1)
    first_pass = FirstPass(blocks((own_ids, own_ids)), workspace)

    def count(numbers: Iterator[int]) -> Array:
        counts = np.zeros((2, size), np.int64)
        for number in numbers:
            pairs = first_pass.draw(number).view(np.uint32)
            tally(pairs[:, 0], counts[0])
            tally(pairs[:, 1], counts[1])
        return counts

    counts = sum(
        share(count, range(first_pass.source.n_blocks), workspace.threads, "finding pairs"),
        np.zeros((2, 1), int),
    )
    if not counts.any():
        raise InputError(
            f"{path}: gives no pairs with {vocabulary.path}; it needs two of that vocabulary's words within "
            "--win on one line that survive --sub (0 turns subsampling off)"
        )
    if (occurrences[: len(vocabulary)] != vocabulary.counts)[words].any():
        log.warning("%s was not counted on %s; subsampling follows its counts", vocabulary.path, path)
    if orders.max() < window.order:
        log.warning("%s has no n-grams above order %d", vocabulary.path, orders.max())
    (centres, centre_ids), (contexts, context_ids) = (
        Vocabulary.ranked(lexicon.tokens, side) for side in counts
    )
    log.info("%s", f"{counts[0].sum():,} pairs of {len(centres):,} centres and {len(contexts):,} contexts")
    ranked = blocks((centre_ids, context_ids))

    def block(number: int, epoch: int) -> PairBlock:
        if not epoch and number in first_pass.sizes:
            return first_pass.recall(number, (centre_ids, context_ids))
        return ranked.block(number, epoch)

    return PairSource(centres, contexts, ranked.n_blocks, block, by_context=True)
