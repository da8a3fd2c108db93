"""A subword model as a native file."""

from dataclasses import asdict, fields

import numpy as np

from ngram2vec.data.subword_model import NEGATIVE_SAMPLING, Layout, SubwordModel, TrainingRecord
from ngram2vec.formats.keys import check_size
from ngram2vec.formats.native import NativeFile, NativeWriter
from ngram2vec.formats.vocabulary_files import load_vocabulary, save_vocabulary
from ngram2vec.runtime.threads import in_order
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.folders import META_NAME
from ngram2vec.storage.outputs import Output

MODEL_KIND = "subword model"


def save_model(output: Output, model: SubwordModel, workspace: Workspace) -> None:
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


def load_model(native: NativeFile) -> SubwordModel:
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
    inputs = native.array("inputs", [np.float32], (layout.n_rows(len(words)), None))
    (size,) = inputs.row_shape
    check_size(size, native.path)
    outputs = native.array("outputs", [np.float32], (len(words), size))
    composed = native.array("vectors", [np.float32], (len(words), size))
    return SubwordModel(
        words, layout, training, size, inputs.view(0, len(inputs)), outputs.view(0, len(words)), composed
    )
