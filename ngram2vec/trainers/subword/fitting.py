"""What CBOW, skip-gram and Sent2Vec share: from a counted corpus to a trained model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ngram2vec._kernels.draws import alias_table
from ngram2vec.cooccur.subsampling import resolved_threshold
from ngram2vec.cooccur.vocabulary import Vocabulary
from ngram2vec.cooccur.words import CountedWords
from ngram2vec.core.arrays import Array, DiskArray
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.formats.subword_weights import Layout, SubwordWeights, TrainingRecord
from ngram2vec.trainers.callbacks import Callbacks
from ngram2vec.trainers.loop import Schedule, TrainableModel, run_training
from ngram2vec.trainers.subword.initial_weights import first_model, restore_whole_matrix
from ngram2vec.trainers.subword.shared_flags import SubwordFlags
from ngram2vec.trainers.subword.steps import LEARNERS_IN_LOCKSTEP, BlockReader, Setup, freely, in_lockstep
from ngram2vec.trainers.subword.training_text import TrainingText, drop_unknown
from ngram2vec.trainers.warm_start import WarmStart
from ngram2vec.vectors.model import Vectors

NOISE_EXPONENT = 0.5


@dataclass(frozen=True)
class Architecture:
    """What sets one of the three models apart."""

    layout: Layout
    schedule: Schedule
    reader_maker: Callable[[Setup], Callable[[], BlockReader]]
    win: int = 0
    longest_line: int | None = None


def train_subword_model(
    counted: CountedWords,
    architecture: Architecture,
    flags: SubwordFlags,
    aids: Callbacks,
    workspace: Workspace,
) -> SubwordWeights:
    """It uses up the spool of `counted`."""
    if len(counted.words) < 2:
        raise InputError(
            "only one word is left, so there are no negatives; lower --min_count or raise --max_vocab"
        )
    words, ids = counted.words, np.arange(len(counted.words), dtype=np.int32)
    if aids.warm:
        words, ids = aids.warm.vocabulary(words)
    # fastText's rule keeps as many tokens as √(t/f) does at twice the threshold.
    sub = resolved_threshold(flags.sub, counted.words.counts, scale=0.5)
    text, schedule = _text_and_schedule(counted, words, ids, architecture, sub)
    record = TrainingRecord(
        architecture.win, flags.iter, flags.min_count, flags.negative, sub, counted.n_tokens
    )
    layout = architecture.layout
    model, outputs = first_model(words, layout, record, text.spool, flags, aids.warm, workspace)
    padding, frozen = (layout.first_word, 0), None
    if aids.warm:
        frozen_inputs, frozen_outputs = aids.warm.fill_model(model)
        frozen = np.pad(frozen_inputs, padding), np.pad(frozen_outputs, padding)
    noise = alias_table(np.pad(words.counts**NOISE_EXPONENT, padding))
    n_learners = LEARNERS_IN_LOCKSTEP if flags.repeatable else workspace.threads
    setup = Setup(text, model, outputs, noise, frozen, n_learners)
    new_reader = architecture.reader_maker(setup)

    trainee = TrainableModel(
        in_lockstep(new_reader, setup, workspace.threads) if flags.repeatable else freely(new_reader),
        text.n_blocks,
        arrays=[model.inputs, outputs, model.ngrams.rows],
        probed=[model.inputs[: len(outputs)], outputs],
        vectors=partial(_current_vectors, model, aids.warm),
        n_negatives=flags.negative,
        round_size=n_learners if flags.repeatable else None,
        restore_version_1=partial(restore_whole_matrix, model, outputs),
    )
    run_training(trainee, schedule, aids, workspace.threads)
    if aids.warm:
        model.set_vectors(aids.warm.held(words), aids.warm.old.dense)
        aids.statistics.update(aids.warm.report(Vectors.of_weights(model), counted.words.tokens))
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


def _current_vectors(model: SubwordWeights, warm: WarmStart | None) -> Vectors:
    """Until the training ends, the words that a warm start holds still have their vectors in the old file."""
    composed = Vectors.of_weights(model)
    if not warm:
        return composed
    live = np.setdiff1d(np.arange(len(model.words)), warm.held(model.words))
    return warm.extended(composed.take(live))
