"""Lines of text to their vectors."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vectors import BLOCK_VALUES, SparseVectors
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.native import growing_npy
from ngram2vec.formats.vector_files import dense_lines, read_model_or_vectors
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, Read, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import CORPUS_FILE, MODEL_FILE, VECTOR_FILE
from ngram2vec.job.resources import ResourceFlags
from ngram2vec.models.pooling import sentence_vectors, word_vectors
from ngram2vec.runtime.threads import in_order
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array
from ngram2vec.storage.compression import format_suffix
from ngram2vec.text.corpus import Corpus
from ngram2vec.text.decoding import read_lines

log = logging.getLogger(__name__)


BATCH_WORDS = 1 << 16
WORDS = About("Each line is one word. An unknown one gets the mean of its character n-grams.")


@dataclass(frozen=True, kw_only=True)
class EmbedFlags(ResourceFlags):
    model_file: Annotated[Read, MODEL_FILE]
    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    vector_file: Annotated[Written, VECTOR_FILE]
    words: Annotated[bool, WORDS] = False


@command(EmbedFlags)
def embed(flags: EmbedFlags, job: Job) -> None:
    """Writes one vector for each line, empty lines too: as a matrix if the output is named *.npy, and
    otherwise as a line of numbers. The model may also be any file of dense vectors.

    Example: ngram2vec embed --model_file sent2vec.n2v --corpus_file sentences.txt --vector_file sentences.npy
    """
    output = job.output(flags.vector_file, may_be_npy=True)
    as_npy = output.path.suffix.lower() == ".npy"
    if format_suffix(output.path) in (".n2v", ".bin", ".npy") and not as_npy:
        raise UsageError(f"{output.path}: embed writes *.npy or text")
    model = read_model_or_vectors(Path(flags.model_file), job.workspace)
    if isinstance(model, SparseVectors):
        raise InputError(f"{flags.model_file}: holds sparse vectors; embed takes a model or dense vectors")

    n_blank: list[int] = []

    def matrix(lines: list[list[str]]) -> Array:
        if flags.words:
            vectors = np.zeros((len(lines), model.size), np.float32)
            vectors[[bool(line) for line in lines]] = word_vectors(
                model, Tokens.of(line[0] for line in lines if line)
            )
        else:
            vectors = sentence_vectors(model, lines)
        n_blank.append(sum(map(bool, lines)) - int(vectors.any(axis=1).sum()))
        return vectors if as_npy else dense_lines(None, 0, vectors)

    batches = (
        batch
        for path, _ in Corpus.of(paths_in(flags.corpus_file)).parts
        for batch in _batches(path, BLOCK_VALUES // model.size, flags.words, job.workspace)
    )
    blocks = in_order(matrix, batches, job.workspace.threads, "embedding")
    if as_npy:
        with growing_npy(output.staged, np.float32, (model.size,)) as stored:
            for block in blocks:
                stored.append(block)
    else:
        output.write(blocks)
    if sum(n_blank) > 0:
        log.warning(
            "%d lines have no known token, and get zeros; are they cleaned as the corpus was?", sum(n_blank)
        )


def _batches(
    path: Path, most_lines: int, single_words: bool, workspace: Workspace
) -> Iterator[list[list[str]]]:
    batch: list[list[str]] = []
    n_words = 0
    for number, line in enumerate(read_lines(path, workspace), 1):
        batch.append(line.split())
        n_words += len(batch[-1])
        if single_words and len(batch[-1]) > 1:
            raise InputError(f"{path}, line {number}: {shown(line)} is not one word; leave out --words")
        if len(batch) == most_lines or n_words >= BATCH_WORDS:
            yield batch
            batch, n_words = [], 0
    if batch:
        yield batch
