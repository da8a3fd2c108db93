"""The training loop and the weight matrices that all SGD models share."""

import logging
import math
import mmap
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from ngram2vec._kernels.draws import fill_uniform, make_key
from ngram2vec._kernels.simd import LINE_FLOATS, instruction_set
from ngram2vec.data.arrays import Array
from ngram2vec.errors import InputError
from ngram2vec.parallel import for_each, ranges, share

log = logging.getLogger(__name__)

# Keys of the streams of random numbers. Those of subsampling are the epochs, which are all lower.
WEIGHTS, ORDER, STEPS = 1 << 32, 2 << 32, 3 << 32
LOWEST_RATE = 1e-4  # of the first
HIGHEST_LOSS = 1e9  # per example: a model that trains stays under a hundred

# step(block, epoch, key, rate) trains on one block, and returns its summed loss and its number of examples.
Step = Callable[[int, int, int, float], tuple[float, int]]


@dataclass(frozen=True)
class Schedule:
    """With `decays`, the rate falls linearly to zero over all epochs, of which the share `stop_at` is run.
    The last epoch may be partial. Unless it `shuffles` the blocks, each thread's share is read in order."""

    epochs: float
    rate: float
    seed: int
    decays: bool = True
    stop_at: float = 1.0
    shuffles: bool = True


def stride_of(size: int) -> int:
    """Rows are padded with zeros to whole cache lines."""
    return -(-size // LINE_FLOATS) * LINE_FLOATS


def zero_matrix(n_rows: int, stride: int) -> Array:
    """Page-aligned, and on huge pages where there are any: training reads rows at random."""
    memory = mmap.mmap(-1, 4 * n_rows * stride, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.float32).reshape(n_rows, stride)


def randomise(matrix: Array, size: int, bound: float, seed: int, stream: int, threads: int) -> Array:
    """Draws the first `size` columns from U(−bound, bound)."""
    key = make_key(seed, WEIGHTS, stream)
    for_each(
        lambda lo, hi: fill_uniform(matrix, lo, hi, size, bound, key), ranges(len(matrix), 1 << 13), threads
    )
    return matrix


def train(new_step: Callable[[], Step], n_blocks: int, schedule: Schedule, threads: int) -> None:
    """Each epoch visits every block once. Each thread calls `new_step` for its own state."""
    log.info("training on %d threads with %s", threads, instruction_set())
    total = schedule.epochs * n_blocks

    def work(epoch: int, turns: Iterator[tuple[int, int]]) -> tuple[float, int]:
        step, loss, n_examples = new_step(), 0.0, 0
        for turn, block in turns:
            left = max(LOWEST_RATE, 1 - (turn + 0.5) / total) if schedule.decays else 1
            key = make_key(schedule.seed, STEPS, epoch, block)
            block_loss, block_examples = step(block, epoch, key, schedule.rate * left)
            if not block_loss <= HIGHEST_LOSS * block_examples:
                raise diverged(schedule)
            loss, n_examples = loss + block_loss, n_examples + block_examples
        return loss, n_examples

    last_turn, trained = max(1, math.ceil(round(total * schedule.stop_at, 6))), False
    for epoch in range(-(-last_turn // n_blocks)):
        began, label = time.monotonic(), f"epoch {epoch + 1}/{round(schedule.epochs, 2):g}"
        order = _order(n_blocks, epoch, schedule, threads)
        turns = list(zip(range(epoch * n_blocks, last_turn), order.tolist(), strict=False))
        loss, n_examples = np.sum(share(partial(work, epoch), turns, threads, label), axis=0)
        trained |= n_examples > 0
        summary = f"loss {loss / max(1, n_examples):.4f}, {n_examples:,.0f} examples"
        log.info("%s: %s, %.1f s", label, summary, time.monotonic() - began)
    if not trained:
        raise InputError(
            "nothing to train on: no line has two known words that survive --sub (0 turns it off)"
        )


def _order(n_blocks: int, epoch: int, schedule: Schedule, threads: int) -> Array:
    if schedule.shuffles:
        return np.random.default_rng([schedule.seed, ORDER, epoch]).permutation(n_blocks)
    # As in fastText: the threads start evenly spaced, and go round the corpus.
    first = np.argsort(np.arange(n_blocks) % -(-n_blocks // threads), kind="stable")
    return (first + epoch * (n_blocks // threads)) % n_blocks


def diverged(schedule: Schedule) -> InputError:
    return InputError(f"training diverged; try a lower --lr than {schedule.rate:g}")


def finite(matrix: Array, schedule: Schedule) -> Array:
    """No loss has seen the last updates, so the weights themselves are checked."""
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        raise diverged(schedule)
    return matrix
