"""The steps of CBOW and skip-gram, which differ only in the rows that they hand the learner."""

from collections.abc import Callable

import numpy as np

from ngram2vec._kernels.window_step import WindowLearner
from ngram2vec.models.subword import Setup
from ngram2vec.models.subword_flags import WindowFlags
from ngram2vec.storage.arrays import Array
from ngram2vec.training.loop import Step

MARGIN = 64  # words read beyond a block for each step of the window, which subsampling stretches


def window_step_maker(setup: Setup, flags: WindowFlags, dropout: int = 0) -> Callable[[], Step]:
    model, layout = setup.model, setup.model.layout
    indptr, rows, gains = _rows_by_word(setup, flags.exact)

    def new_step() -> Step:
        learner = WindowLearner(
            model.inputs, setup.outputs, setup.noise, indptr, rows, gains,
            n_negatives=flags.negative, win=flags.win, order=layout.order, n_buckets=layout.ngram_buckets,
            dropout=dropout, skipgram=layout.architecture == "skipgram", exact=flags.exact,
        )  # fmt: skip
        learner.freeze(setup.frozen)

        def step(block: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
            stretch = setup.text.read(block, epoch, flags.win, MARGIN * flags.win)
            survivors = np.flatnonzero(stretch.radii).astype(np.int32)
            lines = np.cumsum(stretch.starts_line, dtype=np.int32)[survivors]
            lo, hi = np.searchsorted(survivors, [stretch.lo, stretch.hi])
            return learner.train(stretch.words, survivors, lines, stretch.radii[survivors], lo, hi, key, rate)

        return step

    return new_step


def _rows_by_word(setup: Setup, exact: bool) -> tuple[Array, Array, Array]:
    """Word w has the rows rows[indptr[w]:indptr[w + 1]], and each gains gains[w] times its mean's gain."""
    words, layout = setup.model.words, setup.model.layout
    indptr, rows = layout.rows_of(words.tokens, np.arange(len(words)), len(words))
    indptr = np.pad(indptr, (layout.first_word, 0))
    gains = np.ones(len(setup.outputs), np.float32) if exact else write_back_gains(indptr, rows)
    if setup.frozen:
        # A frozen word keeps its weight in a mean, but each of its parts is its own row, which gains nothing.
        is_frozen = setup.frozen[0]
        owners = np.repeat(np.arange(len(is_frozen), dtype=np.int32), np.diff(indptr))
        rows = np.where(is_frozen[owners], owners, rows)
        gains[is_frozen] = 0
    return indptr, rows, gains


def write_back_gains(indptr: Array, rows: Array) -> Array:
    """For each word, what its rows must gain for their mean to gain 1: n / Σm², if it has a row m times.

    Without it, the held mean of a token like -------- would overshoot manyfold.
    """
    sizes = np.diff(indptr)
    keys, times = np.unique(np.repeat(np.arange(len(sizes)) << 32, sizes) | rows, return_counts=True)
    return (sizes / np.maximum(1, np.bincount(keys >> 32, times**2, len(sizes)))).astype(np.float32)
