"""A CBOW, skip-gram or Sent2Vec model, and the one way in which it composes words and sentences."""

from dataclasses import asdict, dataclass, fields

import numpy as np

from ngram2vec._kernels.subwords import char_ngram_rows, sum_rows
from ngram2vec.data.arrays import Array, offsets_of
from ngram2vec.data.native import NativeFile, NativeWriter
from ngram2vec.data.outputs import META_NAME, Output
from ngram2vec.data.tokens import MAX_ORDER, Tokens
from ngram2vec.data.vector_text import check_size
from ngram2vec.data.vectors import BLOCK_VALUES, DenseVectors, finite, inverse
from ngram2vec.data.vocabulary import Vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.parallel import in_order, ranges

KIND = "subword model"
ARCHITECTURES = ("cbow", "skipgram", "cbow-ngrams", "sent2vec")
MAX_CHARACTERS = 32
NGRAM_MULTIPLIER = np.uint64(116049371)


@dataclass(frozen=True)
class Layout:
    """The input matrix has the placeholder if there is one, the words, the buckets of word n-grams, and the
    buckets of character n-grams, in that order."""

    architecture: str
    minn: int = 0
    maxn: int = 0
    char_buckets: int = 0
    order: int = 1
    ngram_buckets: int = 0

    @property
    def first_word(self) -> int:
        return int(self.architecture in ("cbow-ngrams", "sent2vec"))

    def n_rows(self, n_words: int) -> int:
        return self.first_word + n_words + self.ngram_buckets + self.char_buckets

    def is_sound(self, n_words: int) -> bool:
        return (
            self.architecture in ARCHITECTURES
            and min(self.minn, self.char_buckets - (self.maxn > 0), self.ngram_buckets - (self.order > 1))
            >= 0
            and 0 <= self.maxn <= MAX_CHARACTERS
            and 1 <= self.order <= MAX_ORDER
            and self.n_rows(n_words) < 2**31
        )

    def rows_of(self, tokens: Tokens, ids: Array, n_words: int) -> tuple[Array, Array]:
        """(indptr, rows): each token's own row, unless its id is −1, and those of its character n-grams."""
        own_rows = np.where(ids < 0, -1, ids + self.first_word).astype(np.int32)
        first_bucket = self.n_rows(n_words) - self.char_buckets
        return char_ngram_rows(
            tokens.text, tokens.starts, own_rows, self.minn, self.maxn, self.char_buckets, first_bucket
        )


@dataclass(frozen=True)
class Training:
    """What fastText's format records of how a model was trained."""

    win: int
    epochs: int
    min_count: int
    negative: int
    sub: float
    n_tokens: int


@dataclass(frozen=True)
class SubwordModel:
    """The matrices may be mapped from a file, and their rows may be padded beyond `size`. `outputs` has a row
    for each word."""

    words: Vocabulary
    layout: Layout
    training: Training
    size: int
    inputs: Array
    outputs: Array

    def _sums(self, indptr: Array, rows: Array) -> Array:
        return finite(sum_rows(self.inputs.view(np.uint8), self.size, indptr, rows))

    def word_vectors(self, tokens: Tokens, ids: Array | None = None) -> Array:
        """The mean of each token's rows, or zero if it has none."""
        ids = self.words.tokens.find(tokens) if ids is None else ids
        indptr, rows = self.layout.rows_of(tokens, ids, len(self.words))
        return self._sums(indptr, rows) * inverse(np.diff(indptr).astype(np.float32))[:, None]

    def set_vectors(self, ids: Array, wanted: DenseVectors) -> None:
        """Sets these words' own rows so that their means are the rows of `wanted` with the same ids."""
        for lo, hi in ranges(len(ids), BLOCK_VALUES // self.size):
            own = ids[lo:hi] + self.layout.first_word
            indptr, rows = self.layout.rows_of(
                self.words.tokens.take(ids[lo:hi]), ids[lo:hi], len(self.words)
            )
            self.inputs[own] = 0
            sums = wanted.rows(ids[lo:hi]) * np.diff(indptr).astype(np.float32)[:, None]
            self.inputs[own, : self.size] = sums - self._sums(indptr, rows)

    def buckets(self) -> list[Array]:
        """Views of the rows of word n-grams, and of those of character n-grams."""
        rows = self.inputs[self.layout.first_word + len(self.words) :, : self.size]
        return np.split(rows, [self.layout.ngram_buckets])

    def sent2vec_vectors(self, ids: Array, sentences: Array, n_sentences: int) -> Array:
        """The mean of the rows of each sentence's words and n-grams. `sentences` numbers each id's."""
        words = (ids + self.layout.first_word).astype(np.uint64)
        sums, counts = np.zeros((n_sentences, self.size), np.float32), np.zeros(n_sentences, np.float32)
        codes, rows, owners = words, words, sentences
        for n in range(self.layout.order):
            if n:
                codes = codes[:-1] * NGRAM_MULTIPLIER + words[n:]
                whole = sentences[:-n] == sentences[n:]
                first_bucket = self.layout.first_word + len(self.words)
                rows, owners = first_bucket + codes[whole] % self.layout.ngram_buckets, sentences[n:][whole]
            sizes = np.bincount(owners, minlength=n_sentences)
            sums += self._sums(offsets_of(sizes), rows.astype(np.int32))
            counts += sizes
        return sums * inverse(counts)[:, None]

    def vectors(self) -> DenseVectors:
        tokens = self.words.tokens
        return DenseVectors(
            tokens,
            self.size,
            lambda ids: self.word_vectors(tokens.take(ids), ids),
            DenseVectors.of(tokens, self.outputs[:, : self.size]),
            self.word_vectors if self.layout.maxn else None,
        )

    def blocks(self, matrix: Array) -> list[Array]:
        """Views of the matrix without its padding, each small enough to copy."""
        return [matrix[lo:hi, : self.size] for lo, hi in ranges(len(matrix), BLOCK_VALUES // self.size)]


def save_model(output: Output, model: SubwordModel, workspace: Workspace) -> None:
    """The composed word vectors are stored too, so that using them touches none of the buckets."""
    with NativeWriter(output, KIND) as writer:
        model.words.save(writer, "tokens")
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
    words, sub = Vocabulary.load(native, "tokens"), native.settings.get("sub")
    numbers = {field.name: native.number(field.name) for field in fields(Layout)[1:]}
    layout = Layout(str(native.settings.get("architecture")), **numbers)
    if not layout.is_sound(len(words)) or not isinstance(sub, int | float):
        raise native.damaged(META_NAME)
    win, epochs, min_count, negative = map(native.number, ("win", "epochs", "min_count", "negative"))
    training = Training(win, epochs, min_count, negative, sub, native.number("n_tokens", 2**63 - 1))
    inputs = native.array("inputs", [np.float32], (layout.n_rows(len(words)), None))
    (size,) = inputs.row_shape
    check_size(size, native.path)
    outputs = native.array("outputs", [np.float32], (len(words), size))
    return SubwordModel(
        words, layout, training, size, inputs.view(0, len(inputs)), outputs.view(0, len(words))
    )
