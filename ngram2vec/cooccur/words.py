"""Exact word counts within a memory budget."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngram2vec._kernels.tokens import relabel
from ngram2vec.data.arrays import Array, DiskArray, balanced_ranges
from ngram2vec.data.corpus import read_corpus
from ngram2vec.data.tokens import JOINER, Tokens
from ngram2vec.data.vocabulary import TokenCounter, Vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.parallel import ranges

log = logging.getLogger(__name__)

PARTITIONS = 1024
# A table doubles when it grows, and spilling it makes copies, so it gets only this share of the memory.
TABLE_SHARE = 1 / 8


@dataclass(frozen=True)
class _Spill:
    """One full table. Partition p is words[p] … words[p + 1] and text[p] … text[p + 1] of the files."""

    words: Array
    text: Array
    spool_range: tuple[int, int]


class _SpilledTables:
    """Tables that outgrew the memory, each sorted by a hash, so that they merge a partition at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.text, self.counts, self.ids = (
            workspace.array(dtype) for dtype in (np.uint8, np.int64, np.int32)
        )
        self.spills: list[_Spill] = []

    def add(self, table: Vocabulary, spool_range: tuple[int, int]) -> None:
        hashes = np.fromiter(map(zlib.crc32, table.tokens.text.split()), np.uint32, len(table)) % PARTITIONS
        order = np.argsort(hashes.astype(np.uint16), kind="stable")
        table, bounds = table.take(order), np.searchsorted(hashes[order], np.arange(PARTITIONS + 1))
        text_bounds = len(self.text) + table.tokens.starts[bounds]
        self.spills.append(_Spill(len(self.counts) + bounds, text_bounds, spool_range))
        self.text.append(np.frombuffer(table.tokens.text, np.uint8))
        self.counts.append(table.counts)
        self.ids.append(order)

    def _read(self, spill: _Spill, lo: int, hi: int) -> tuple[Tokens, Array]:
        tokens = Tokens(self.text.read(spill.text[lo], spill.text[hi]).tobytes())
        return tokens, self.counts.read(spill.words[lo], spill.words[hi])

    def merged(self, budget: int) -> Iterator[Vocabulary]:
        table_bytes = np.sum([64 * spill.words + 2 * spill.text for spill in self.spills], axis=0)
        for lo, hi in balanced_ranges(table_bytes, budget):
            counter = TokenCounter()
            for spill in self.spills:
                counter.add(*self._read(spill, lo, hi))
            yield counter.vocabulary()

    def new_ids(self, final: Tokens) -> Iterator[tuple[tuple[int, int], Array]]:
        """For each table's part of the spool, what its ids become."""
        for spill in self.spills:
            old_ids = self.ids.read(spill.words[0], spill.words[-1])
            new_ids = np.empty_like(old_ids)
            new_ids[old_ids] = final.find(self._read(spill, 0, PARTITIONS)[0])
            yield spill.spool_range, new_ids


def count_words(
    path: Path,
    workspace: Workspace,
    *,
    min_count: int,
    max_length: int | None = None,
    max_words: int | None = None,
    spool: DiskArray | None = None,
) -> tuple[Vocabulary, int]:
    """The ranked vocabulary and the number of all tokens. Fills `spool` with the corpus as ids into it."""
    budget = int(workspace.memory * TABLE_SHARE)
    counter, spilled = TokenCounter(), _SpilledTables(workspace)
    table_start = n_tokens = 0
    for vocabulary, tokens in read_corpus(path, workspace):
        if counter.nbytes > budget:
            spilled.add(counter.vocabulary(), (table_start, n_tokens))
            counter, table_start = TokenCounter(), n_tokens
        ids = counter.add(vocabulary.tokens, vocabulary.counts)
        n_tokens += len(tokens)
        if spool is not None:
            relabel(tokens, ids)
            spool.append(tokens)
    last = counter.vocabulary()
    if spilled.spills:
        spilled.add(last, (table_start, n_tokens))
        log.info("spilled %d word tables", len(spilled.spills))

    dropped: Counter[str] = Counter()
    parts = spilled.merged(budget) if spilled.spills else [last]
    kept = Vocabulary.concatenated([_filtered(part, min_count, max_length, dropped) for part in parts])
    words, _ = Vocabulary.ranked(kept.tokens, kept.counts)
    if max_words is not None and max_words < len(words):
        dropped["beyond --max_vocab"] = int(words.counts[max_words:].sum())
        words = words.take(np.arange(max_words))
    _report(path, words, n_tokens, +dropped)

    if spool is not None:
        whole = [((0, n_tokens), words.tokens.find(last.tokens))]
        for (start, stop), new_ids in spilled.new_ids(words.tokens) if spilled.spills else whole:
            for lo, hi in ranges(stop - start, workspace.batch(4, 1 << 20)):
                tokens = spool.read(start + lo, start + hi)
                relabel(tokens, new_ids)
                spool.write(start + lo, tokens)
    return words, n_tokens


def _filtered(words: Vocabulary, min_count: int, max_length: int | None, dropped: Counter[str]) -> Vocabulary:
    faults = {f"containing {JOINER}": words.tokens.contain_joiner()}
    if max_length is not None:
        faults["longer than --max_length"] = words.tokens.lengths() > max_length
    faults["rarer than --min_count"] = words.counts < min_count
    keep = np.ones(len(words), bool)
    for reason, fault in faults.items():
        dropped[reason] += int(words.counts[keep & fault].sum())
        keep &= ~fault
    return words.take(np.flatnonzero(keep))


def _report(path: Path, words: Vocabulary, n_tokens: int, dropped: Counter[str]) -> None:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items()) or "none"
    if not len(words):
        raise InputError(f"{path}: none of its {n_tokens:,} tokens is left ({reasons}); relax that option")
    kept = n_tokens - dropped.total()
    log.info("%s", f"read {n_tokens:,} tokens; kept {kept:,}, of {len(words):,} words; dropped {reasons}")
    if (too_long := dropped["longer than --max_length"]) > n_tokens / 100:
        log.warning(
            "%s tokens were dropped as too long; if the text is unsegmented, segment it or use "
            "`ngram2vec clean --characters`",
            f"{too_long:,}",
        )
