"""From a model and lines of text to their vectors: the cleaning, and the choice of pooling."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ngram2vec.core.arrays import Array, unit_rows
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.formats.plain_vectors import DenseVectors, SparseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.formats.vector_files import read_model_or_vectors
from ngram2vec.text.tokenizer import Tokenizer
from ngram2vec.vectors.pooling import Pooling, line_vectors, mean_pooling
from ngram2vec.vectors.weighted_pooling import WeightedPooling

log = logging.getLogger(__name__)

BATCH_SENTENCES = 1024


class LineEmbedder:
    """A model from `train` cleans text as it did its corpus, and pools with weights unless told otherwise."""

    def __init__(self, model: SubwordWeights | DenseVectors, pooling: str | None, case: str) -> None:
        own_rules = model.cleaning if isinstance(model, DenseVectors) else None
        self.cleaning, self.size = own_rules, model.size
        self.is_weighted = pooling == "weighted" if pooling else own_rules is not None
        self.pooling: Pooling = (
            WeightedPooling(model.vectors() if isinstance(model, SubwordWeights) else model, case)
            if self.is_weighted
            else mean_pooling(model, case)
        )

    def cleaned(self, text: bytes) -> bytes:
        """Each line stays one line."""
        return self.cleaning.clean(text.decode(), keep_lines=True) if self.cleaning else text

    def __call__(self, text: bytes) -> Array:
        """A row for each line. Weighted ones have the length 1."""
        return line_vectors(self.pooling, self.cleaned(text), as_units=self.is_weighted)

    def of_texts(self, texts: Iterable[str]) -> Array:
        lines = (text.replace("\n", " ") + "\n" for text in texts)
        blocks = [np.empty((0, self.size), np.float32)]
        while batch := list(islice(lines, BATCH_SENTENCES)):
            blocks.append(self("".join(batch).encode(errors="replace")))
        return np.concatenate(blocks)

    def cosines(self, pairs: Sequence[tuple[str, ...]]) -> Array:
        """NaN where a text has no vector."""
        first, second = (unit_rows(self.of_texts(side)) for side in zip(*pairs, strict=True))
        products = np.einsum("ij,ij->i", first, second, dtype=np.float64)
        return np.where(first.any(axis=1) & second.any(axis=1), products, np.nan)


def embeddable(path: Path, workspace: Workspace) -> SubwordWeights | DenseVectors:
    model = read_model_or_vectors(path, workspace)
    if isinstance(model, SparseVectors):
        raise InputError(f"{path}: holds sparse vectors; sentences need a model or dense vectors")
    return model


def count_zero_rows(matrix: Array) -> int:
    suspects = matrix[matrix[:, 0] == 0]
    return len(suspects) - int(suspects.any(axis=1).sum())


def warn_of_zero_rows(n_lines: int, embedder: LineEmbedder) -> None:
    if n_lines:
        hint = "" if embedder.cleaning else "; are they cleaned as the corpus was?"
        log.warning("%d lines have no known token or are empty, and get zeros%s", n_lines, hint)


def embedder_for_tests(model: SubwordWeights | DenseVectors, pooling: str | None, case: str) -> LineEmbedder:
    """A test set's sentences are raw text, so they are cleaned for every model, even one of tokenised
    text."""
    embedder = LineEmbedder(model, pooling, case)
    if embedder.cleaning is None or embedder.cleaning.tokenized:
        embedder.cleaning = Tokenizer(keep_case=case == "keep")
    return embedder
