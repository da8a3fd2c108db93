"""Lines of text to their vectors."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.core.arrays import Array
from ngram2vec.core.command import command
from ngram2vec.core.compression import format_suffix
from ngram2vec.core.flags import Option, Read, ReadMany, Written, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.npy_files import growing_npy
from ngram2vec.core.option_specs import CASE, CORPUS_FILE, MODEL_FILE, POOLING, VECTOR_FILE
from ngram2vec.core.resources import ResourceFlags
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.plain_vectors import DenseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.formats.vector_files import dense_lines
from ngram2vec.text.decoding import Chunk
from ngram2vec.text.raw_sources import ColumnFlags, line_chunks
from ngram2vec.text.split_lines import SplitLines
from ngram2vec.text.tokens import Tokens, count_lines
from ngram2vec.vectors.embedding import LineEmbedder, count_zero_rows, embeddable, warn_of_zero_rows
from ngram2vec.vectors.pooling import MeanPooling, line_batches

log = logging.getLogger(__name__)


WORDS = Option("Each line is one word. An unknown one gets the mean of its character n-grams.")


@dataclass(frozen=True, kw_only=True)
class LinesFlags(ColumnFlags, ResourceFlags):
    model_file: Annotated[Read, MODEL_FILE]
    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    pooling: Annotated[str | None, POOLING] = None
    case: Annotated[str, CASE] = "keep"

    def chunks(self, model: SubwordWeights | DenseVectors, workspace: Workspace) -> Iterator[Chunk]:
        is_raw = isinstance(model, DenseVectors) and model.cleaning is not None
        return line_chunks(paths_in(self.corpus_file), self.text_columns, workspace, is_raw=is_raw)


@dataclass(frozen=True, kw_only=True)
class EmbedFlags(LinesFlags):
    vector_file: Annotated[Written, VECTOR_FILE]
    words: Annotated[bool, WORDS] = False

    def check(self) -> None:
        if self.words and self.pooling:
            raise UsageError("--pooling does nothing with --words")


@command(EmbedFlags)
def embed(flags: EmbedFlags, job: Job) -> None:
    """Writes one vector for each line, empty lines too: as a matrix if the output is named *.npy, and
    otherwise as a line of numbers. A model from `train` takes raw text, and a table with --text_column. The
    model may also be any file of dense vectors.

    Example: ngram2vec embed --model_file sent2vec.n2v --corpus_file sentences.txt --vector_file sentences.npy
    """
    output = job.output(flags.vector_file, own_formats=[".npy"])
    as_npy = output.path.suffix.lower() == ".npy"
    if format_suffix(output.path) in (".n2v", ".bin", ".npy") and not as_npy:
        raise UsageError(f"{output.path}: embed writes *.npy or text")
    model = embeddable(Path(flags.model_file), job.workspace)
    embedder = LineEmbedder(model, "mean" if flags.words else flags.pooling, flags.case)
    is_lowered = embedder.cleaning and embedder.cleaning.lowers
    by_word = MeanPooling(model, "lower" if is_lowered else flags.case)
    n_zero_rows: list[int] = []

    def block(chunk: Chunk) -> Array:
        vectors = _word_rows(by_word, chunk) if flags.words else embedder(chunk.text)
        n_zero_rows.append(count_zero_rows(vectors))
        return vectors if as_npy else dense_lines(None, 0, vectors)

    chunks = in_batches(flags.chunks(model, job.workspace), model.size)
    blocks = in_order(block, chunks, job.workspace.threads, "embedding")
    if as_npy:
        with growing_npy(output.staged, np.float32, (model.size,)) as stored:
            for rows in blocks:
                stored.append(rows)
    else:
        output.write(blocks)
    warn_of_zero_rows(sum(n_zero_rows), embedder)


def in_batches(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    for chunk in chunks:
        first_line = chunk.first_line
        for text in line_batches(chunk.text, size):
            yield Chunk(chunk.path, first_line, text)
            first_line += count_lines(text)


def _word_rows(pooling: MeanPooling, chunk: Chunk) -> Array:
    lines = SplitLines.of(chunk.text)
    sizes = np.diff(lines.indptr)
    if sizes.max() > 1:
        number = int(np.argmax(sizes > 1))
        line = shown(Tokens(chunk.text)[number])
        raise InputError(
            f"{chunk.path}, line {chunk.first_line + number}: {line} is not one word; leave out --words"
        )
    rows = np.zeros((len(lines), pooling.size), np.float32)
    ids = pooling.lookup.find_tokens(lines.distinct)
    rows[sizes > 0] = pooling.word_vectors(lines.distinct, ids)[lines.ids]
    return rows
