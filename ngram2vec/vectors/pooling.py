"""Vectors for lines of tokens. A line's is a sum over its words or n-grams, divided by their number."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol

import numpy as np

from ngram2vec._kernels.hashed_rows import sum_rows
from ngram2vec.core.arrays import BLOCK_VALUES, Array, balanced_ranges, inverse, unit_rows
from ngram2vec.formats.plain_vectors import DenseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.text.split_lines import SplitLines
from ngram2vec.text.tokens import Tokens, count_lines
from ngram2vec.vectors.lookup import Lookup

PIECE_BYTES = 1 << 19  # a longer line is summed a piece at a time
BLANK = re.compile(rb"[ \t\n]")


class Pooling(Protocol):
    size: int
    lookup: Lookup
    reach: int  # how many known words before a piece its terms depend on

    def sums(self, lines: SplitLines) -> tuple[Array, Array]:
        """Each line's sum, and the number to divide it by."""


class MeanPooling:
    """The mean of the words' vectors. fastText scales each to length 1 first, and takes unknown words by
    their characters. sent2vec's CBOW takes the known words as they are."""

    reach = 0

    def __init__(self, model: SubwordWeights | DenseVectors, case: str) -> None:
        self.model, self.size = model, model.size
        self.lookup = Lookup(model.words.tokens if isinstance(model, SubwordWeights) else model.tokens, case)

    def word_vectors(self, words: Tokens, ids: Array) -> Array:
        """An unknown word has the mean of its character n-grams, or else zeros."""
        if isinstance(self.model, SubwordWeights):
            # A word that was found in another spelling has that one's characters.
            known = np.flatnonzero(ids >= 0)
            places = np.arange(len(words))
            places[known] = len(words) + np.arange(len(known))
            spellings = Tokens(words.text + self.lookup.tokens.take(ids[known]).text).take(places)
            return self.model.word_vectors(spellings, ids)
        vectors, unknown = self.model.rows_or_zeros(ids), np.flatnonzero(ids < 0)
        if self.model.spelling:
            vectors[unknown] = self.model.spelling.vectors(words.take(unknown))
        return vectors

    def sums(self, lines: SplitLines) -> tuple[Array, Array]:
        ids = self.lookup.find_tokens(lines.distinct)
        vectors = self.word_vectors(lines.distinct, ids)
        if isinstance(self.model, SubwordWeights) and self.model.layout.first_word:
            used = lines.only(ids >= 0)
        else:
            if isinstance(self.model, DenseVectors):
                vectors[ids < 0] = 0
            used = lines.only(np.count_nonzero(unit_rows(vectors), axis=1) > 0)
        sums = sum_rows(vectors.view(np.uint8), self.size, used.indptr, used.ids)
        return sums, np.diff(used.indptr).astype(np.float32)


class Sent2vecPooling:
    """The mean of the rows of the known words and of their n-grams."""

    def __init__(self, model: SubwordWeights, case: str) -> None:
        self.model, self.size, self.reach = model, model.size, model.layout.order - 1
        self.lookup = Lookup(model.words.tokens, case)

    def sums(self, lines: SplitLines) -> tuple[Array, Array]:
        ids = self.lookup.find_tokens(lines.distinct)
        known = lines.only(ids >= 0)
        owners = np.repeat(np.arange(len(lines)), np.diff(known.indptr))
        return self.model.sent2vec_sums(ids[known.ids], owners, len(lines))


def mean_pooling(model: SubwordWeights | DenseVectors, case: str) -> Pooling:
    """As the tool that the model's architecture comes from pools."""
    if isinstance(model, SubwordWeights) and model.layout.architecture == "sent2vec":
        return Sent2vecPooling(model, case)
    return MeanPooling(model, case)


def line_batches(text: bytes, size: int) -> Iterator[bytes]:
    """Whole lines whose vectors, of this size, take little memory. A long line comes alone."""
    starts = Tokens(text).starts
    long_lines = np.flatnonzero(np.diff(starts) > PIECE_BYTES)
    cuts = {*range(0, len(starts), BLOCK_VALUES // size), len(starts) - 1, *long_lines, *(long_lines + 1)}
    cuts.update(lo for lo, _ in balanced_ranges(starts, PIECE_BYTES))
    for lo, hi in pairwise(sorted(cuts)):
        yield text[starts[lo] : starts[hi]]


def line_vectors(pooling: Pooling, text: bytes, *, as_units: bool = False) -> Array:
    """A row for each line. One with no known word gets zeros."""
    blocks = []
    for batch in line_batches(text, pooling.size):
        is_long = len(batch) > PIECE_BYTES and count_lines(batch) == 1
        sums, counts = _long_line_sums(pooling, batch) if is_long else pooling.sums(SplitLines.of(batch))
        if as_units:
            counts = np.sqrt(np.einsum("ij,ij->i", sums, sums)) * (counts > 0)
        blocks.append(sums * inverse(counts)[:, None])
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _long_line_sums(pooling: Pooling, line: bytes) -> tuple[Array, Array]:
    """A piece adds the terms that it has together with the words before it, less those words' own."""
    total, count, before, start = np.zeros(pooling.size), 0.0, b"", 0
    while start < len(line):
        blank = BLANK.search(line, start + PIECE_BYTES)
        stop = blank.end() if blank else len(line)
        both = SplitLines.of(b"%b\n%b %b\n" % (before, before, line[start:stop].rstrip(b"\n")))
        sums, counts = pooling.sums(both)
        total, count, start = total + sums[1] - sums[0], count + float(counts[1] - counts[0]), stop
        if pooling.reach:
            known = both.only(pooling.lookup.find_tokens(both.distinct) >= 0)
            last_words = known.ids[known.indptr[1] :][-pooling.reach :]
            before = both.distinct.take(last_words).text.replace(b"\n", b" ")
    return total[None].astype(np.float32), np.array([count], np.float32)
