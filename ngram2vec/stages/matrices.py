"""Stages on the matrix of counts: GloVe, PPMI and SVD."""

from pathlib import Path
from typing import Unpack

import numpy as np

from ngram2vec.data.counts import read_counts
from ngram2vec.data.native import NativeWriter
from ngram2vec.data.outputs import is_native
from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vector_files import (
    check_takes_sparse,
    read_vectors,
    save_dense,
    write_dense,
    write_sparse,
)
from ngram2vec.data.vectors import DenseVectors, SparseVectors
from ngram2vec.data.vocabulary import FROM_ANOTHER_RUN, Vocabulary, check_same_tokens
from ngram2vec.errors import InputError
from ngram2vec.models.glove import train_glove
from ngram2vec.models.ppmi import ppmi_rows
from ngram2vec.models.svd import truncated_svd
from ngram2vec.models.training import Schedule
from ngram2vec.stages.calls import stage
from ngram2vec.stages.flags import Distributed, Read, Supervised, Written
from ngram2vec.stages.job import Job
from ngram2vec.stages.training import supervision_of, vector_writer

SVD_SUFFIXES = [".input", ".output", ".ut.npy", ".s.npy", ".vt.npy"]


@stage
def counts2glove(
    job: Job,
    *,
    counts_file: Read,
    input_vocab_file: Read | None = None,
    output_vocab_file: Read | None = None,
    input_vector_file: Written,
    output_vector_file: Written | None = None,
    size: int = 100,
    iter: int = 10,
    lr: float = 0.05,
    x_max: float = 100,
    alpha: float = 0.75,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains GloVe on counts, which need no shuffling. Counts as ids need their two vocabularies.

    Example: ngram2vec counts2glove --counts_file counts.n2v --input_vector_file glove.input --size 300
    """
    write_vectors = vector_writer(job, input_vector_file, output_vector_file)
    supervision = supervision_of(job)
    counts = read_counts(
        Path(counts_file), job.vocabulary(input_vocab_file), job.vocabulary(output_vocab_file), job.workspace
    )
    schedule = Schedule(iter, lr, seed, decays=False)
    write_vectors(
        train_glove(counts, schedule, supervision, job.workspace, size=size, x_max=x_max, alpha=alpha)
    )


@stage
def counts2ppmi(
    job: Job,
    *,
    counts_file: Read,
    input_vocab_file: Read | None = None,
    output_vocab_file: Read | None = None,
    ppmi_file: Written,
    cds: float = 1,
    neg: float = 1,
    memory_size: float = 4,
    **_: Unpack[Distributed],
) -> None:
    """Turns counts into positive pointwise mutual information. Counts as ids need their two vocabularies.

    Example: ngram2vec counts2ppmi --counts_file counts.n2v --ppmi_file ppmi.n2v --cds 0.75
    """
    output = job.output(ppmi_file)
    check_takes_sparse(output)
    job.join_cluster()
    counts = read_counts(
        Path(counts_file), job.vocabulary(input_vocab_file), job.vocabulary(output_vocab_file), job.workspace
    )
    rows = ppmi_rows(counts, job.workspace, cds=cds, neg=neg)
    write_sparse(output, counts.centres, len(counts.contexts), counts.contexts, rows, job.workspace)


@stage
def ppmi2svd(
    job: Job,
    *,
    ppmi_file: Read,
    input_vocab_file: Read | None = None,
    output_vocab_file: Read | None = None,
    svd_file: Written,
    size: int = 100,
    eig: float = 0,
    normalize: bool = False,
    tolerance: float = 0.01,
    seed: int = 7,
    **_: Unpack[Distributed],
) -> None:
    """Factorises PPMI as U·S·Vᵀ. Word vectors are U·S^eig, and context vectors V·S^eig. The paper's
    tables need --eig 0.5.

    Example: ngram2vec ppmi2svd --ppmi_file ppmi.n2v --svd_file svd.n2v --size 300 --eig 0.5
    """
    native = is_native(Path(svd_file))
    outputs = [
        job.output(f"{svd_file}{end}", may_be_npy=bool(end)) for end in ([""] if native else SVD_SUFFIXES)
    ]
    job.join_cluster()
    given = job.vocabulary(input_vocab_file), job.vocabulary(output_vocab_file)
    ppmi = read_vectors(Path(ppmi_file), job.workspace)
    if not isinstance(ppmi, SparseVectors):
        raise InputError(f"{ppmi_file}: holds dense vectors; --ppmi_file takes what counts2ppmi writes")
    check_same_tokens(given[0], ppmi.tokens, Path(ppmi_file))
    context_tokens = _column_names(ppmi, given[1])
    factors = truncated_svd(
        ppmi.matrix, job.workspace, rank=size, normalize=normalize, tolerance=tolerance, seed=seed
    )
    weights = np.power(factors.values, eig, out=np.zeros(size), where=factors.values > 0).astype(np.float32)
    contexts = DenseVectors(context_tokens, size, lambda ids: factors.right[ids] * weights)
    words = DenseVectors(ppmi.tokens, size, lambda ids: factors.left[ids] * weights, contexts)
    if native:
        with NativeWriter(outputs[0], "dense vectors") as writer:
            save_dense(writer, words, job.workspace)
            writer.save("singular_values", factors.values)
        return
    write_dense(outputs[0], words, job.workspace)
    write_dense(outputs[1], contexts, job.workspace)
    for output, array in zip(outputs[2:], (factors.left.T, factors.values, factors.right.T), strict=True):
        with output.open() as file:
            np.save(file, array)


def _column_names(ppmi: SparseVectors, given: Vocabulary | None) -> Tokens:
    path, n_columns = ppmi.matrix.path, ppmi.matrix.n_columns
    if ppmi.contexts is not None:
        check_same_tokens(given, ppmi.contexts, path)
        return ppmi.contexts
    if given is None:
        raise InputError(f"{path}: does not name its columns; pass --output_vocab_file")
    if len(given) != n_columns:
        raise InputError(
            f"{path}: has {n_columns:,} columns, but {given.path} has {len(given):,}; {FROM_ANOTHER_RUN}"
        )
    return given.tokens
