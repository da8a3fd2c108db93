"""Lines of text to their vectors."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vectors import SparseVectors
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.native import growing_npy
from ngram2vec.formats.vector_files import dense_lines, read_model_or_vectors
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, Read, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import CASE, CORPUS_FILE, MODEL_FILE, VECTOR_FILE
from ngram2vec.job.resources import ResourceFlags
from ngram2vec.models.pooling import (
    MeanPooling,
    Pooling,
    SplitLines,
    as_its_corpus,
    line_batches,
    line_vectors,
    pooling_of,
)
from ngram2vec.runtime.threads import in_order
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array
from ngram2vec.storage.compression import format_suffix
from ngram2vec.text.corpus import Corpus
from ngram2vec.text.decoding import Chunk, read_chunks

log = logging.getLogger(__name__)


WORDS = About("Each line is one word. An unknown one gets the mean of its character n-grams.")


@dataclass(frozen=True, kw_only=True)
class EmbedFlags(ResourceFlags):
    model_file: Annotated[Read, MODEL_FILE]
    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    vector_file: Annotated[Written, VECTOR_FILE]
    words: Annotated[bool, WORDS] = False
    case: Annotated[str, CASE] = "keep"


@command(EmbedFlags)
def embed(flags: EmbedFlags, job: Job) -> None:
    """Writes one vector for each line, empty lines too: as a matrix if the output is named *.npy, and
    otherwise as a line of numbers. The model may also be any file of dense vectors.

    Example: ngram2vec embed --model_file sent2vec.n2v --corpus_file sentences.txt --vector_file sentences.npy
    """
    output = job.output(flags.vector_file, own_formats=[".npy"])
    as_npy = output.path.suffix.lower() == ".npy"
    if format_suffix(output.path) in (".n2v", ".bin", ".npy") and not as_npy:
        raise UsageError(f"{output.path}: embed writes *.npy or text")
    model = read_model_or_vectors(Path(flags.model_file), job.workspace)
    if isinstance(model, SparseVectors):
        raise InputError(f"{flags.model_file}: holds sparse vectors; embed takes a model or dense vectors")

    vectors_for = (
        partial(_word_rows, MeanPooling(model, flags.case))
        if flags.words
        else partial(_line_rows, pooling_of(model, flags.case))
    )
    n_zero_rows: list[int] = []

    def block(chunk: Chunk) -> Array:
        vectors = vectors_for(replace(chunk, text=as_its_corpus(model, chunk.text)))
        n_zero_rows.append(len(vectors) - int(vectors.any(axis=1).sum()))
        return vectors if as_npy else dense_lines(None, 0, vectors)

    chunks = _batches(Corpus.of(paths_in(flags.corpus_file)), model.size, job.workspace)
    blocks = in_order(block, chunks, job.workspace.threads, "embedding")
    if as_npy:
        with growing_npy(output.staged, np.float32, (model.size,)) as stored:
            for rows in blocks:
                stored.append(rows)
    else:
        output.write(blocks)
    if n_zeros := sum(n_zero_rows):
        log.warning(
            "%d lines have no known token or are empty, and get zeros; are they cleaned as the corpus was?",
            n_zeros,
        )


def _batches(corpus: Corpus, size: int, workspace: Workspace) -> Iterator[Chunk]:
    for path, _ in corpus.parts:
        for chunk in read_chunks(path, workspace):
            first_line = chunk.first_line
            for text in line_batches(chunk.text, size):
                yield Chunk(path, first_line, text)
                first_line += text.count(b"\n")


def _line_rows(pooling: Pooling, chunk: Chunk) -> Array:
    return line_vectors(pooling, chunk.text)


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
    rows[sizes > 0] = pooling.word_vectors(lines.distinct, pooling.lookup.find_tokens(lines.distinct))[
        lines.ids
    ]
    return rows
