"""A subword model's first weights: random, or those of an older model or checkpoint."""

import logging

import numpy as np

from ngram2vec.cooccur.vocabulary import Vocabulary
from ngram2vec.core.arrays import BLOCK_VALUES, Array, DiskArray, ranges, stride_of, zero_matrix
from ngram2vec.core.machine import require_memory
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.formats.native import NativeFile
from ngram2vec.formats.ngram_tables import TrainedBuckets, WordNgrams, packed
from ngram2vec.formats.subword_weights import Layout, SubwordWeights, TrainingRecord
from ngram2vec.trainers.loop import randomise
from ngram2vec.trainers.subword.shared_flags import SubwordFlags, WordNgramFlags
from ngram2vec.trainers.subword.trained_rows import (
    frequent_ngram_codes,
    merged_buckets,
    separate_buckets,
    used_ngram_buckets,
)
from ngram2vec.trainers.warm_start import WarmStart

log = logging.getLogger(__name__)


def check_layout(layout: Layout, n_words: int) -> None:
    if not layout.is_sound(n_words):
        raise InputError(f"the model would have over {2**31 - 1:,} rows; {_remedy(layout)}")


def _remedy(layout: Layout) -> str:
    flags = ["--size", "--max_vocab"]
    if layout.ngram_buckets:
        flags.insert(0, "--ngram_buckets")
    if layout.maxn:
        flags.insert(0, "--char_buckets")
    return f"lower {' or '.join(flags)}"


def first_model(
    words: Vocabulary,
    layout: Layout,
    record: TrainingRecord,
    spool: DiskArray,
    flags: SubwordFlags,
    warm: WarmStart | None,
    workspace: Workspace,
) -> tuple[SubwordWeights, Array]:
    """Returns the model before training, and its output matrix with a first row for the placeholder if it has
    one. The buckets of a warm start's model carry over where they are hashed alike."""
    check_layout(layout, len(words))
    old = warm.old.weights if warm else None
    size, stride = flags.size, stride_of(flags.size)
    n_own = layout.first_word + len(words)
    old_buckets, old_ngrams = _carried_over(old, layout)
    if warm or flags.exact:
        trained = separate_buckets(words, layout, old_buckets.buckets)
    else:
        trained = merged_buckets(words, layout)
    n_inputs = max(n_own, int(trained.rows.max(initial=0)) + 1)
    keys = _ngram_keys(spool, n_own, layout, flags, old_ngrams, workspace)
    n_ngrams = layout.ngram_buckets if keys is None else len(keys)
    ngram_width = stride if flags.exact else stride // 2
    require_memory(4 * (stride * (n_inputs + n_own) + ngram_width * n_ngrams), "the model", _remedy(layout))

    inputs = randomise(zero_matrix(n_inputs, stride), size, 1 / size, flags.seed, 0, workspace.threads)
    outputs, ngram_rows = zero_matrix(n_own, stride), zero_matrix(n_ngrams, ngram_width)
    if flags.exact:
        randomise(ngram_rows, size, 1 / size, flags.seed, 1, workspace.threads)
    ngrams = WordNgrams(ngram_rows if flags.exact else ngram_rows.view(np.uint32), layout.ngram_buckets, keys)
    model = SubwordWeights(words, layout, record, size, inputs, outputs[layout.first_word :], trained, ngrams)
    if old and len(old_buckets.buckets):
        inputs[n_own:] = 0  # as are those that the old model did not train
        for lo, hi in ranges(len(old_buckets.buckets), BLOCK_VALUES // size):
            rows = trained.rows_of(old_buckets.buckets[lo:hi])
            inputs[rows, :size] = old.inputs[old_buckets.rows[lo:hi], :size]
    if old and old_ngrams:
        inputs[: layout.first_word, :size] = old.inputs[: layout.first_word, :size]
        _copy_ngrams(old_ngrams, model)
    return model, outputs


def _carried_over(old: SubwordWeights | None, new: Layout) -> tuple[TrainedBuckets, WordNgrams | None]:
    buckets, ngrams = TrainedBuckets(np.empty(0, np.int32), np.empty(0, np.int32)), None
    if old is None:
        return buckets, ngrams
    if (old.layout.minn, old.layout.maxn, old.layout.char_buckets) == (new.minn, new.maxn, new.char_buckets):
        buckets = old.trained_buckets()
    elif old.layout.maxn:
        log.warning(
            "character n-grams start afresh: the old model has another --minn, --maxn or --char_buckets"
        )
    if (old.layout.first_word, old.layout.ngram_buckets) == (new.first_word, new.ngram_buckets):
        ngrams = old.ngrams
    return buckets, ngrams


def _keys_of(ngrams: WordNgrams) -> Array:
    return np.arange(len(ngrams.rows), dtype=np.uint64) if ngrams.keys is None else ngrams.keys


def _ngram_keys(
    spool: DiskArray,
    n_own: int,
    layout: Layout,
    flags: SubwordFlags,
    old: WordNgrams | None,
    workspace: Workspace,
) -> Array | None:
    """Returns the keys of the word n-grams that get a row, or None if every bucket gets one."""
    if layout.order == 1:
        return np.empty(0, np.uint64)
    assert isinstance(flags, WordNgramFlags)
    keys: Array | None
    if flags.ngram_min_count:
        keys = frequent_ngram_codes(spool, n_own, layout.order, flags.ngram_min_count, workspace)
    else:
        keys = used_ngram_buckets(spool, layout)
    return np.union1d(keys, _keys_of(old)) if old and keys is not None else keys


def _copy_ngrams(old: WordNgrams, model: SubwordWeights) -> None:
    """Copies the vectors of those word n-grams for which the model has rows."""
    new, size, keys = model.ngrams, model.size, _keys_of(old)
    for lo, hi in ranges(len(keys), BLOCK_VALUES // size):
        rows = new.finder.rows(keys[lo:hi])
        floats = np.pad(
            old.floats(lo + np.flatnonzero(rows >= 0), size), [(0, 0), (0, stride_of(size) - size)]
        )
        new.rows[rows[rows >= 0]] = packed(floats) if new.is_packed else floats


def restore_whole_matrix(model: SubwordWeights, outputs: Array, checkpoint: NativeFile) -> None:
    """Restores a checkpoint of format version 1, which has a row for every bucket. Buckets that share a row
    here get their mean, which leaves each word's vector as it was."""
    n_words, stride, trained = len(model.words), outputs.shape[1], model.trained_buckets()
    checkpoint.array("state_1", [np.float32], outputs.shape).fill(outputs, 0)
    stored = checkpoint.array("state_0", [np.float32], (model.layout.n_rows(n_words), stride))
    whole, own = stored.view(0, len(stored)), np.arange(len(outputs))
    old_rows = np.concatenate([own, trained.buckets + model.layout.first_bucket(n_words)])
    new_rows = np.concatenate([own, trained.rows])
    shares = 1 / np.bincount(new_rows).astype(np.float32)[new_rows, None]
    model.inputs[:] = 0
    for lo, hi in ranges(len(old_rows), BLOCK_VALUES // stride):
        np.add.at(model.inputs, new_rows[lo:hi], whole[old_rows[lo:hi]] * shares[lo:hi])
    n_buckets = model.layout.ngram_buckets
    _copy_ngrams(WordNgrams(whole[len(own) : len(own) + n_buckets], n_buckets), model)
