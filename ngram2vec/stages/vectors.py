"""Stages that apply and convert models and vectors."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from ngram2vec.data.arrays import Array
from ngram2vec.data.native import growing_npy
from ngram2vec.data.outputs import format_suffix
from ngram2vec.data.sentences import sentence_vectors, word_vectors
from ngram2vec.data.subword_model import SubwordModel
from ngram2vec.data.text import read_lines, shown
from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vector_files import (
    check_takes_sparse,
    dense_lines,
    read_model_or_vectors,
    read_vectors,
    write_dense,
    write_model,
    write_sparse,
    write_word_vectors,
)
from ngram2vec.data.vectors import BLOCK_VALUES, DenseVectors, SparseVectors
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.models.combination import combined
from ngram2vec.parallel import in_order
from ngram2vec.stages.calls import stage
from ngram2vec.stages.flags import Read, ReadMany, Resources, Reusable, Written
from ngram2vec.stages.inputs import with_ensemble
from ngram2vec.stages.job import Job

log = logging.getLogger(__name__)

BATCH_WORDS = 1 << 16


@stage
def embed(
    job: Job,
    *,
    model_file: Read,
    corpus_file: ReadMany,
    vector_file: Written,
    words: bool = False,
    **_: Unpack[Resources],
) -> None:
    """Writes one vector for each line, empty lines too: as a matrix if the output is named *.npy, and
    otherwise as a line of numbers. The model may also be any file of dense vectors.

    Example: ngram2vec embed --model_file sent2vec.n2v --corpus_file sentences.txt --vector_file sentences.npy
    """
    output, as_npy = job.output(vector_file, may_be_npy=True), Path(vector_file).suffix.lower() == ".npy"
    if format_suffix(Path(vector_file)) in (".n2v", ".bin", ".npy") and not as_npy:
        raise UsageError(f"{vector_file}: embed writes *.npy or text")
    model = read_model_or_vectors(Path(model_file), job.workspace)
    if isinstance(model, SparseVectors):
        raise InputError(f"{model_file}: holds sparse vectors; embed takes a model or dense vectors")

    n_blank: list[int] = []

    def matrix(lines: list[list[str]]) -> Array:
        if words:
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
        for path, _ in job.corpus().parts
        for batch in _batches(path, BLOCK_VALUES // model.size, words, job.workspace)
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


@stage
def convert(
    job: Job,
    *,
    input_file: Read,
    output_file: Written,
    output_vector_file: Read | None = None,
    ensemble: str = "input",
    no_header: bool = False,
    vectors_only: bool = False,
    **_: Unpack[Reusable],
) -> None:
    """Converts vectors or a model. The output's name picks its format: *.n2v is native; *.bin is fastText's
    for a model and word2vec's for vectors; anything else is text, which holds a model's word vectors.

    Example: ngram2vec convert --input_file cbow.n2v --output_file cbow.bin
    """
    output, workspace = job.output(output_file), job.workspace
    as_text = not (output.is_native or output.is_binary)
    found = read_model_or_vectors(Path(input_file), workspace)
    if ensemble == "input":
        job.refuse(["output_vector_file"], "--ensemble")
    else:
        words = found.vectors() if isinstance(found, SubwordModel) else found
        found = with_ensemble(job, words, input_file, output_vector_file, ensemble)
    if no_header and (not as_text or isinstance(found, SparseVectors)):
        raise UsageError("--no_header is only for dense vectors as text")
    if isinstance(found, SparseVectors):
        check_takes_sparse(output)
        blocks = (found.matrix.rows(*span) for span in found.matrix.ranges(BLOCK_VALUES))
        write_sparse(output, found.tokens, found.matrix.n_columns, found.contexts, blocks, workspace)
    elif as_text or vectors_only:
        vectors = found.vectors() if isinstance(found, SubwordModel) else found
        write_word_vectors(output, vectors, workspace, header=not no_header)
    elif isinstance(found, SubwordModel):
        write_model(output, found, workspace)
    else:
        write_dense(output, found, workspace)


@stage
def combine(
    job: Job,
    *vectors: Read,
    output_file: Written,
    weight: float | Sequence[float] = (),
    size: int = 100,
    **_: Unpack[Reusable],
) -> None:
    """Merges several models' vectors into one set, for the tokens of the first. Each model is centred, scaled
    to length 1 and weighted; the result is the first --size principal components of all side by side.

    Example: ngram2vec combine cbow.n2v svd.n2v --weight 2 --weight 1 --size 300 --output_file vectors.txt
    """
    weights = job.options.get("weight") or [1] * len(vectors)
    if not vectors or len(weights) != len(vectors):
        raise UsageError("name one or more files of vectors, and either no --weight or one for each")
    output, parts = job.output(output_file), []
    for path in vectors:
        if not isinstance(part := read_vectors(Path(path), job.workspace), DenseVectors):
            raise InputError(f"{path}: holds sparse vectors; make them dense with ppmi2svd")
        parts.append(part)
    write_dense(output, combined(parts, weights, size, job.workspace.threads), job.workspace)
