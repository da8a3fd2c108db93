"""What CBOW, skip-gram and Sent2Vec share: from a counted corpus to a trained model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ngram2vec._kernels.draws import alias_table
from ngram2vec.cooccur.subsampling import resolved_threshold
from ngram2vec.cooccur.words import CountedWords
from ngram2vec.data.subword_model import Layout, SubwordModel, TrainingRecord
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.vocabulary import Vocabulary
from ngram2vec.errors import InputError
from ngram2vec.models.subword_flags import SubwordFlags
from ngram2vec.models.training_text import TrainingText, drop_unknown
from ngram2vec.runtime.machine import require_memory
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array, DiskArray
from ngram2vec.training.aids import TrainingAids
from ngram2vec.training.loop import Schedule, Step, Trainee, run_training
from ngram2vec.training.warm_start import WarmStart
from ngram2vec.training.weights import randomise, stride_of, zero_matrix

NOISE_EXPONENT = 0.5


@dataclass(frozen=True)
class Setup:
    """What a model's steps work on. The arrays have a first row for the placeholder, if the model has one."""

    text: TrainingText
    model: SubwordModel
    outputs: Array
    noise: Array  # the alias table of the negatives
    frozen: tuple[Array, Array] | None  # which input rows, and which output rows


@dataclass(frozen=True)
class Architecture:
    """What sets one of the three models apart. `step_maker` gives the function that each thread calls for
    its step."""

    layout: Layout
    schedule: Schedule
    step_maker: Callable[[Setup], Callable[[], Step]]
    win: int = 0
    longest_line: int | None = None


def check_memory(layout: Layout, size: int, n_words: int) -> None:
    """With no words, it checks the buckets alone, which can be done before the corpus is read."""
    flags = ["--size", "--max_vocab"]
    if layout.order > 1:
        flags.insert(0, "--ngram_buckets")
    if layout.maxn:
        flags.insert(0, "--char_buckets")
    remedy = f"lower {' or '.join(flags)}"
    nbytes = 4 * stride_of(size) * (layout.n_rows(n_words) + n_words)
    require_memory(nbytes, "the model", remedy, announce=n_words > 0)
    if not layout.is_sound(n_words):
        raise InputError(f"the model would have over {2**31 - 1:,} rows; {remedy}")


def train_subword_model(
    counted: CountedWords,
    architecture: Architecture,
    flags: SubwordFlags,
    aids: TrainingAids,
    workspace: Workspace,
) -> SubwordModel:
    """It uses up the spool of `counted`."""
    if len(counted.words) < 2:
        raise InputError(
            "only one word is left, so there are no negatives; lower --min_count or raise --max_vocab"
        )
    words, ids = counted.words, np.arange(len(counted.words), dtype=np.int32)
    if aids.warm:
        words, ids = aids.warm.vocabulary(words)
    check_memory(architecture.layout, flags.size, len(words))
    # fastText's rule keeps as many tokens as √(t/f) does at twice the threshold.
    sub = resolved_threshold(flags.sub, counted.words.counts, scale=0.5)
    text, schedule = _text_and_schedule(counted, words, ids, architecture, sub)
    record = TrainingRecord(
        architecture.win, flags.iter, flags.min_count, flags.negative, sub, counted.n_tokens
    )
    setup = _initial_setup(text, words, architecture.layout, record, flags, aids.warm, workspace.threads)
    model = setup.model

    trainee = Trainee(
        architecture.step_maker(setup),
        text.n_blocks,
        arrays=[model.inputs, setup.outputs],
        probed=[model.inputs[: len(setup.outputs)], setup.outputs],
        vectors=partial(_current_vectors, model, aids.warm),
        n_negatives=flags.negative,
    )
    run_training(trainee, schedule, aids, workspace.threads)
    if aids.warm:
        model.set_vectors(aids.warm.held(words), aids.warm.old)
        aids.statistics.update(aids.warm.report(model.vectors(), counted.words.tokens))
    return model


def _text_and_schedule(
    counted: CountedWords, words: Vocabulary, ids: Array, architecture: Architecture, sub: float
) -> tuple[TrainingText, Schedule]:
    """`ids` says where each counted word is among `words`."""
    spool, first_word = counted.spool, architecture.layout.first_word
    assert isinstance(spool, DiskArray)  # one process counted it
    n_lines = drop_unknown(spool, ids + first_word, architecture.longest_line)
    # In fastText and sent2vec an epoch is as long as all tokens and line ends. Yet only known words use it
    # up, and in fastText line ends too. So they make a few per cent more passes than they are asked for.
    total = counted.n_tokens + n_lines
    used_in_a_pass = len(spool) if first_word else len(spool) + n_lines
    schedule = replace(architecture.schedule, epochs=architecture.schedule.epochs * total / used_in_a_pass)
    ratios = sub * total / np.maximum(words.counts, 1) if sub else np.ones(len(words))
    keep = np.pad(np.sqrt(ratios) + ratios, (first_word, 0)).astype(np.float32)
    return TrainingText(spool, keep, schedule.seed), schedule


def _initial_setup(
    text: TrainingText,
    words: Vocabulary,
    layout: Layout,
    record: TrainingRecord,
    flags: SubwordFlags,
    warm: WarmStart | None,
    threads: int,
) -> Setup:
    size, padding = flags.size, (layout.first_word, 0)
    inputs = zero_matrix(layout.n_rows(len(words)), stride_of(size))
    randomise(inputs, size, 1 / size, flags.seed, 0, threads)
    outputs = zero_matrix(layout.first_word + len(words), stride_of(size))
    model = SubwordModel(words, layout, record, size, inputs, outputs[layout.first_word :])
    frozen = None
    if warm:
        frozen_inputs, frozen_outputs = warm.fill_model(model)
        frozen = np.pad(frozen_inputs, padding), np.pad(frozen_outputs, padding)
    return Setup(text, model, outputs, alias_table(np.pad(words.counts**NOISE_EXPONENT, padding)), frozen)


def _current_vectors(model: SubwordModel, warm: WarmStart | None) -> DenseVectors:
    """Until the training ends, the words that a warm start holds still have their vectors in the old file."""
    composed = model.vectors()
    if not warm:
        return composed
    live = np.setdiff1d(np.arange(len(model.words)), warm.held(model.words))
    return warm.extended(replace(composed.take(live), contexts=None))
