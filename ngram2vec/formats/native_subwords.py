"""A subword model as a native file."""

from dataclasses import asdict, fields

import numpy as np

from ngram2vec.core.arrays import BLOCK_VALUES, ranges
from ngram2vec.core.folders import META_NAME
from ngram2vec.core.outputs import Output
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace
from ngram2vec.formats.keys import check_size
from ngram2vec.formats.native import NativeFile, NativeWriter
from ngram2vec.formats.ngram_tables import TrainedBuckets, WordNgrams
from ngram2vec.formats.subword_weights import NEGATIVE_SAMPLING, Layout, SubwordWeights, TrainingRecord
from ngram2vec.formats.vocabulary_files import load_vocabulary, save_vocabulary

MODEL_KIND = "subword model"


def save_model(output: Output, model: SubwordWeights, workspace: Workspace) -> None:
    """The composed word vectors are stored too, so that using them touches none of the buckets."""
    with NativeWriter(output, MODEL_KIND) as writer:
        save_vocabulary(writer, "tokens", model.words)
        writer.settings.update(asdict(model.layout), **asdict(model.training))
        writer.statistics["size"] = model.size
        composed = model.vectors().blocks(lambda _, matrix: matrix, workspace.threads)
        parts = {
            "vectors": composed,
            "inputs": in_order(
                np.ascontiguousarray, model.blocks(model.inputs), workspace.threads, "writing"
            ),
            "outputs": model.blocks(model.outputs),
        }
        for name, blocks in parts.items():
            stored = writer.array(name, np.float32, (model.size,))
            for block in blocks:
                stored.append(block)
        if model.held:
            writer.version = 2
            writer.save("buckets", model.held.buckets)
            writer.save("bucket_rows", model.held.rows)
            _save_ngrams(writer, model.ngrams)


def _save_ngrams(writer: NativeWriter, ngrams: WordNgrams) -> None:
    stored = writer.array("ngram_rows", ngrams.rows.dtype, ngrams.rows.shape[1:])
    for lo, hi in ranges(len(ngrams.rows), BLOCK_VALUES // ngrams.rows.shape[1]):
        stored.append(ngrams.rows[lo:hi])
    if ngrams.keys is not None:
        writer.save("ngram_keys", ngrams.keys)


def load_model(native: NativeFile) -> SubwordWeights:
    words, sub = load_vocabulary(native, "tokens"), native.settings.get("sub")
    numbers = {field.name: native.number(field.name) for field in fields(Layout)[1:]}
    layout = Layout(str(native.settings.get("architecture")), **numbers)
    if not layout.is_sound(len(words)) or not isinstance(sub, int | float):
        raise native.damaged(META_NAME)
    win, epochs, min_count, negative = map(native.number, ("win", "epochs", "min_count", "negative"))
    loss = native.number("loss") if "loss" in native.settings else NEGATIVE_SAMPLING
    training = TrainingRecord(
        win, epochs, min_count, negative, sub, native.number("n_tokens", 2**63 - 1), loss
    )
    is_whole = not native.has("buckets")
    inputs = native.array("inputs", [np.float32], (layout.n_rows(len(words)) if is_whole else None, None))
    (size,) = inputs.row_shape
    check_size(size, native.path)
    outputs = native.array("outputs", [np.float32], (len(words), size))
    composed = native.array("vectors", [np.float32], (len(words), size))
    if len(inputs) < layout.first_word + len(words) or (
        is_whole and layout.order > 1 and not layout.ngram_buckets
    ):
        raise native.damaged("inputs.npy")
    held = None if is_whole else _load_buckets(native, layout, len(inputs))
    ngrams = None if is_whole else _load_ngrams(native, layout, size)
    matrices = inputs.view(0, len(inputs)), outputs.view(0, len(words))
    return SubwordWeights(words, layout, training, size, *matrices, held, ngrams, composed)


def _load_buckets(native: NativeFile, layout: Layout, n_inputs: int) -> TrainedBuckets:
    stored = native.array("buckets", [np.int32], (None,))
    buckets, rows = stored.read(0, len(stored)), native.load("bucket_rows", np.int32, len(stored))
    if (np.diff(buckets, prepend=-1, append=layout.char_buckets) <= 0).any():
        raise native.damaged("buckets.npy")
    if ((rows < 0) | (rows >= n_inputs)).any():
        raise native.damaged("bucket_rows.npy")
    return TrainedBuckets(buckets, rows)


def _load_ngrams(native: NativeFile, layout: Layout, size: int) -> WordNgrams:
    has_keys = native.has("ngram_keys") or not layout.ngram_buckets
    rows = native.array(
        "ngram_rows", [np.float32, np.uint32], (None if has_keys else layout.ngram_buckets, None)
    )
    keys = native.load("ngram_keys", np.uint64, len(rows)) if has_keys else None
    ngrams = WordNgrams(rows.view(0, len(rows)), layout.ngram_buckets, keys)
    if ngrams.floats(slice(0), size).shape[1] != size:
        raise native.damaged("ngram_rows.npy")
    return ngrams
