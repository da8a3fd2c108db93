"""Measurements that need NumPy or the package's insides, and so a process of their own.

Usage:
  benchmark_parts.py grow CORPUS OUTPUT TOKENS
  benchmark_parts.py ablate CORPUS VOCABULARY MEMORY_SIZE THREADS
  benchmark_parts.py peaks
"""

import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from zlib import crc32

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from docopt import docopt
from measuring import markdown

from ngram2vec.cooccur import counting
from ngram2vec.cooccur.contexts import Contexts, corpus_pairs
from ngram2vec.cooccur.kinds import Window
from ngram2vec.cooccur.runs import Run, RunStore
from ngram2vec.data.arrays import Array, balanced_ranges
from ngram2vec.data.corpus import Corpus, read_corpus
from ngram2vec.data.sparse import Rows
from ngram2vec.data.tokens import LINE_START, UNKNOWN
from ngram2vec.data.vocabulary import read_vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.models.weights import zero_matrix
from ngram2vec.parallel import for_each, ranges

RENAMED_SHARE = 0.2


def grow(corpus: Path, output: Path, n_tokens: int) -> None:
    """Repeats the corpus. Each repeat renames a fifth of the words, chosen by a seeded hash, so that new
    words and n-grams keep appearing."""
    with Workspace() as workspace, output.open("w", encoding="utf-8") as file:
        for repeat in itertools.count():
            for batch in read_corpus(Corpus.of([corpus]), workspace):
                words = batch.vocabulary.tokens.tolist()
                if repeat:
                    draws = [hash((crc32(word.encode()), repeat)) % 1000 / 1000 for word in words]
                    words = [
                        f"{w}~{repeat}" if d < RENAMED_SHARE else w for w, d in zip(words, draws, strict=True)
                    ]
                spelt = np.array([[f" {word}", f"\n{word}"] for word in words], object).reshape(-1, 2)
                tokens = batch.tokens[:n_tokens]
                file.write("".join(spelt[tokens & UNKNOWN, (tokens >= LINE_START).astype(int)].tolist()))
                n_tokens -= len(tokens)
                if not n_tokens:
                    return


def sorted_rows(counter: counting.PairCounter, batch: int) -> Iterator[Rows]:
    """A run's rows with no stripes: its pairs are sorted as whole (row, column) keys, and then summed."""
    keys = counter.unsorted()
    keys.sort()
    starts = np.searchsorted(keys, np.arange((keys[-1] >> 32) + 2, dtype=np.uint64) << 32)
    for lo, hi in balanced_ranges(starts, batch):
        part = keys[starts[lo] : starts[hi]]
        firsts = np.flatnonzero(np.diff(part, prepend=part[:1] + 1))
        indptr = np.searchsorted(firsts, starts[lo : hi + 1] - starts[lo])
        yield Rows(lo, indptr, part[firsts].astype(np.int32), np.diff(firsts, append=len(part)))


def ablate(corpus: Path, vocabulary: Path, memory: float, threads: int) -> None:
    """bi_bi counts with and without the two parts of Algorithm 1."""
    written: list[Run] = []
    cells: list[int] = []
    write, stripes = RunStore.write, counting.MapTask._spill

    def recording_write(store: RunStore, blocks: Iterable[Rows]) -> Run:
        written.append(write(store, (rows for rows in blocks if not cells.append(len(rows.columns)))))
        return written[-1]

    def no_stripes(task: counting.MapTask, counter: counting.PairCounter) -> Run:
        return task.store.write(sorted_rows(counter, task.batch))

    RunStore.write = recording_write
    table = []
    with Workspace(threads, int(memory * 1e9), vocabulary.parent) as workspace:
        window = Contexts(Window(2, 2, 2, overlap=True, fresh=True))
        source = corpus_pairs(
            Corpus.of([corpus]), read_vocabulary(vocabulary, workspace), window, 0, 7, workspace
        )
        shape = len(source.centres), len(source.contexts)
        for name, side, spill in [
            ("Mixture and stripes", counting.CORNER_SIDE, stripes),
            ("No dense corner", 0, stripes),
            ("Sorted pairs in place of stripes", counting.CORNER_SIDE, no_stripes),
        ]:
            counting.MapTask._spill, began = spill, time.monotonic()
            written.clear(), cells.clear()
            blocks = counting.count_pairs(
                lambda index: source.block(index, 0), source.n_blocks, shape, workspace, corner_side=side
            )
            assert sum(rows.values.sum() for rows in blocks) == source.centres.counts.sum()
            seconds, spilled = time.monotonic() - began, sum(run.offsets[-1] for run in written)
            figures = (
                f"{seconds:.1f}",
                str(len(written)),
                f"{spilled / 1e6:,.0f}",
                f"{16 * sum(cells) / 1e6:,.0f}",
            )
            table.append([name, *figures])
    print(markdown(["Counter", "Seconds", "Runs", "Spilled MB", "As 16-byte records, MB"], table))


def peaks() -> None:
    """Per core, with two at work: BLAS's float32 arithmetic, and reading random rows of 300 floats."""

    def best_seconds(work: Callable[[], object]) -> float:
        def once() -> float:
            began = time.monotonic()
            for_each(lambda *_: work(), ranges(2, 1), 2)
            return time.monotonic() - began

        return min(once() for _ in range(5))

    def read_rows(matrix: Array, ids: Array) -> None:
        landed = np.empty((ids.shape[1], matrix.shape[1]), np.float32)
        for batch in ids:
            matrix.take(batch, 0, landed, "clip")

    square = np.ones((2048, 2048), np.float32)
    print(f"arithmetic: {2 * 2048**3 / best_seconds(lambda: square @ square) / 1e9:.0f} GFLOP/s")
    for n_rows in (8_000, 1_000_000):
        matrix, ids = zero_matrix(n_rows, 304), np.random.default_rng(0).integers(n_rows, size=(4000, 200))
        matrix += 1
        rate = ids.size * 4 * 304 / best_seconds(lambda: read_rows(matrix, ids))  # noqa: B023
        print(f"random rows out of {matrix.nbytes / 1e6:,.0f} MB: {rate / 1e9:.1f} GB/s")


if __name__ == "__main__":
    given = docopt(__doc__)
    if given["grow"]:
        grow(Path(given["CORPUS"]), Path(given["OUTPUT"]), int(given["TOKENS"]))
    elif given["ablate"]:
        ablate(
            Path(given["CORPUS"]),
            Path(given["VOCABULARY"]),
            float(given["MEMORY_SIZE"]),
            int(given["THREADS"]),
        )
    else:
        peaks()
