"""Trains the second paper's models: CBOW, skip-gram and Sent2Vec, with character and word n-grams."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ngram2vec._kernels.draws import alias_table, make_key, thin_out
from ngram2vec._kernels.sentences import SentenceLearner
from ngram2vec._kernels.tokens import relabel
from ngram2vec._kernels.windowed import WindowLearner
from ngram2vec.data.arrays import Array, DiskArray
from ngram2vec.data.subword_model import Layout, SubwordModel, Training
from ngram2vec.data.tokens import LINE_START, UNKNOWN
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.vocabulary import Vocabulary
from ngram2vec.data.workspace import Workspace, require_memory
from ngram2vec.errors import InputError
from ngram2vec.models.training import Schedule, Step, Supervision, Trainee, train
from ngram2vec.models.weights import randomise, stride_of, zero_matrix
from ngram2vec.parallel import ranges

MAX_SENTENCE = 1024  # known words; Sent2Vec cuts a longer line into sentences of this length
# The rate falls once a block, so a small corpus has small ones.
MAX_BLOCK, MIN_BLOCK, MIN_BLOCKS = 1 << 13, 64, 100
MARGIN = 64  # words read beyond a block for each step of the window, which subsampling stretches
NOISE_EXPONENT = 0.5
COMPACTION_BATCH = 1 << 20


@dataclass(frozen=True)
class Text:
    """The corpus's known words, by their rows in the input matrix, and how they are subsampled."""

    spool: DiskArray
    keep: Array
    seed: int

    @property
    def block_size(self) -> int:
        return min(MAX_BLOCK, max(MIN_BLOCK, len(self.spool) // MIN_BLOCKS))

    def read(
        self, block: int, epoch: int, win: int, margin: int
    ) -> tuple[Array, Array, Array, tuple[int, int]]:
        """A block with its margins: the words, which of them start a line, their radii (0 if subsampled),
        and where the block itself lies among them."""
        lo, hi = block * self.block_size, (block + 1) * self.block_size
        start = max(0, lo - margin)
        tokens = self.spool.read(start, hi + margin)
        words = (tokens & UNKNOWN).view(np.int32)
        radii = thin_out(words, self.keep, win, start, make_key(self.seed, epoch))
        return words, tokens >= LINE_START, radii, (lo - start, hi - start)

    def train_windows(
        self, learner: WindowLearner, win: int, block: int, epoch: int, key: int, rate: float
    ) -> tuple[float, int]:
        words, starts_line, radii, inside = self.read(block, epoch, win, MARGIN * win)
        at = np.flatnonzero(radii).astype(np.int32)
        lines = np.cumsum(starts_line, dtype=np.int32)[at]
        return learner.train(words, at, lines, radii[at], *np.searchsorted(at, inside), key, rate)

    def train_sentences(
        self, learner: SentenceLearner, block: int, epoch: int, key: int, rate: float
    ) -> tuple[float, int]:
        """Those that start in the block."""
        words, starts_line, is_target, inside = self.read(block, epoch, 1, MAX_SENTENCE)
        bounds = np.append(np.flatnonzero(starts_line), len(words)).astype(np.int32)
        first, last = np.searchsorted(bounds, inside)
        return learner.train(words, bounds[first : last + 1], is_target, key, rate)


def drop_unknown(spool: DiskArray, rows: Array, longest: int | None) -> int:
    """Closes the spool up in place, turns its ids into `rows`, and cuts lines after `longest` words. Returns
    the number of lines that it had."""
    n_kept, n_lines, starts_line, in_line = 0, 0, False, 0
    for lo, hi in ranges(len(spool), COMPACTION_BATCH):
        tokens = spool.read(lo, hi)
        n_lines += int(np.count_nonzero(tokens >= LINE_START))
        known = np.flatnonzero(tokens & UNKNOWN != UNKNOWN)
        lines = np.cumsum(tokens >= LINE_START, dtype=np.int32) + starts_line
        starts = np.diff(lines[known], prepend=0) > 0
        starts_line = lines[-1] > (lines[known[-1]] if len(known) else 0)
        if longest and len(known):
            places = np.arange(len(known))
            places -= np.maximum.accumulate(np.where(starts, places, -in_line))
            starts, in_line = places % longest == 0, int(places[-1]) + 1
        tokens = tokens[known] & UNKNOWN | starts * LINE_START
        relabel(tokens, rows)
        spool.write(n_kept, tokens)
        n_kept += len(known)
    spool.length = n_kept
    return n_lines


def write_back_gains(indptr: Array, rows: Array) -> Array:
    """For each word, what its rows must gain for their mean to gain 1: n / Σm², if it has a row m times.

    Without it, the held mean of a token like -------- would overshoot manyfold.
    """
    sizes = np.diff(indptr)
    keys, times = np.unique(np.repeat(np.arange(len(sizes)) << 32, sizes) | rows, return_counts=True)
    return (sizes / np.maximum(1, np.bincount(keys >> 32, times**2, len(sizes)))).astype(np.float32)


def check_memory(layout: Layout, size: int, n_words: int) -> None:
    """With no words, it checks the buckets alone, which can be done before the corpus is read."""
    flags = ["--char_buckets"] * (layout.maxn > 0) + ["--ngram_buckets"] * (layout.order > 1)
    remedy = f"lower {' or '.join([*flags, '--size', '--max_vocab'])}"
    nbytes = 4 * stride_of(size) * (layout.n_rows(n_words) + n_words)
    require_memory(nbytes, "the model", remedy, announce=n_words > 0)
    if not layout.is_sound(n_words):
        raise InputError(f"the model would have over {2**31 - 1:,} rows; {remedy}")


def train_subword_model(
    spool: DiskArray,
    words: Vocabulary,
    layout: Layout,
    training: Training,
    schedule: Schedule,
    supervision: Supervision,
    workspace: Workspace,
    *,
    size: int,
    dropout: int,
    exact: bool,
) -> SubwordModel:
    """`spool` is the corpus as ids into `words`. It is used up."""
    if len(words) < 2:
        raise InputError(
            "only one word is left, so there are no negatives; lower --min_count or raise --max_vocab"
        )
    warm, trained = supervision.warm, words.tokens
    words, ids = warm.vocabulary(words) if warm else (words, np.arange(len(words), dtype=np.int32))
    check_memory(layout, size, len(words))
    first, whole_sentences = layout.first_word, layout.architecture == "sent2vec"
    n_lines = drop_unknown(spool, ids + first, MAX_SENTENCE if whole_sentences else None)
    # In fastText and sent2vec an epoch is as long as all tokens and line ends, but only known words use it
    # up, and in fastText line ends. So they make a few per cent more passes than they are asked for.
    total = training.n_tokens + n_lines
    schedule = replace(schedule, epochs=schedule.epochs * total / (len(spool) + n_lines * (not first)))
    ratios = training.sub * total / np.maximum(words.counts, 1) if training.sub else np.ones(len(words))
    text = Text(spool, np.pad(np.sqrt(ratios) + ratios, (first, 0)).astype(np.float32), schedule.seed)

    inputs = zero_matrix(layout.n_rows(len(words)), stride_of(size))
    randomise(inputs, size, 1 / size, schedule.seed, 0, workspace.threads)
    outputs = zero_matrix(first + len(words), stride_of(size))
    model = SubwordModel(words, layout, training, size, inputs, outputs[first:])
    frozen = warm and [np.pad(side, (first, 0)) for side in warm.fill_model(model)]
    shared = inputs, outputs, alias_table(np.pad(words.counts**NOISE_EXPONENT, (first, 0)))
    settings = {"n_negatives": training.negative, "order": layout.order, "n_buckets": layout.ngram_buckets}
    settings |= {"dropout": dropout, "exact": exact}
    indptr, rows = layout.rows_of(words.tokens, np.arange(len(words)), len(words))
    indptr = np.pad(indptr, (first, 0))
    gains = np.ones(len(outputs), np.float32) if exact else write_back_gains(indptr, rows)
    if frozen:
        # A frozen word keeps its weight in a mean, but each of its parts is its own row, which gains nothing.
        owners = np.repeat(np.arange(len(outputs), dtype=np.int32), np.diff(indptr))
        rows, gains[frozen[0]] = np.where(frozen[0][owners], owners, rows), 0

    def new_step() -> Step:
        modes = {"win": training.win, "skipgram": layout.architecture == "skipgram"}
        if whole_sentences:
            learner = SentenceLearner(*shared, **settings)
        else:
            learner = WindowLearner(*shared, indptr, rows, gains, **settings, **modes)
        learner.freeze(frozen)
        return (
            partial(text.train_sentences, learner)
            if whole_sentences
            else partial(text.train_windows, learner, training.win)
        )

    def vectors() -> DenseVectors:
        composed = model.vectors()
        if not warm:
            return composed
        live = np.setdiff1d(np.arange(len(words)), warm.held(words))
        return warm.extended(
            DenseVectors(words.tokens.take(live), size, lambda ids: composed.rows(live[ids]))
        )

    n_blocks, probed = -(-len(spool) // text.block_size), [inputs[: len(outputs)], outputs]
    train(
        Trainee(new_step, n_blocks, [inputs, outputs], probed, vectors, training.negative),
        schedule,
        supervision,
        workspace.threads,
    )
    if warm:
        model.set_vectors(warm.held(words), warm.old)
        supervision.statistics.update(warm.report(model.vectors(), trained))
    return model
