"""Stages that make pairs, and those that consume them from a file or straight from a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ngram2vec.cooccur.contexts import Contexts, corpus_pairs
from ngram2vec.cooccur.counting import count_pairs
from ngram2vec.data.counts import write_counts
from ngram2vec.data.outputs import Output
from ngram2vec.data.pairs import PairSource, read_pairs, write_pairs
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.vocabulary import read_vocabulary, write_vocabulary
from ngram2vec.errors import UsageError
from ngram2vec.models.sgns import train_sgns
from ngram2vec.models.training import Schedule, Supervision
from ngram2vec.stages.calls import stage
from ngram2vec.stages.contexts import contexts_of
from ngram2vec.stages.flags import Distributed, Location, Read, ReadMany, Reusable, Supervised, Written
from ngram2vec.stages.job import Job
from ngram2vec.stages.training import supervision_of, vector_writer


@stage
def corpus2pairs(
    job: Job,
    *,
    corpus_file: ReadMany,
    vocab_file: Read,
    pairs_file: Written,
    cooccur: str = "word_word",
    input_order: int = 1,
    output_order: int | None = None,
    overlap: bool = False,
    win: int = 2,
    sub: float = 1e-5,
    dirty: bool = False,
    dynamic_win: bool = False,
    context: str | Sequence[str] = "window",
    minn: int = 1,
    maxn: int = 4,
    context_file: Read | None = None,
    seed: int = 7,
    **_: Unpack[Reusable],
) -> None:
    """Writes a corpus's (centre, context) pairs to one file. Subsampling keeps a token of frequency f
    with the chance √(t/f).

    Example: ngram2vec corpus2pairs --corpus_file corpus.txt --vocab_file vocab --pairs_file pairs
        --cooccur ngram_ngram --overlap
    """
    contexts = contexts_of(job)
    output = job.output(pairs_file)
    write_pairs(output, _from_corpus(job, contexts), job.workspace)


@stage
def pairs2vocab(
    job: Job,
    *,
    pairs_file: Read,
    input_vocab_file: Written,
    output_vocab_file: Written,
    **_: Unpack[Reusable],
) -> None:
    """Counts how often each centre and each context occurs in the pairs.

    Example: ngram2vec pairs2vocab --pairs_file pairs --input_vocab_file vocab.input
        --output_vocab_file vocab.output
    """
    write_vocabularies = _vocabulary_writer(job, input_vocab_file, output_vocab_file)
    write_vocabularies(read_pairs(Path(pairs_file), None, None, job.workspace))


@stage
def pairs2counts(
    job: Job,
    *,
    pairs_file: Read,
    input_vocab_file: Read | None = None,
    output_vocab_file: Read | None = None,
    counts_file: Written,
    output_id: bool = False,
    aggregate: str = "stripes",
    memory_size: float = 4,
    **_: Unpack[Reusable],
) -> None:
    """Counts the pairs into a sparse matrix, within --memory_size.

    Example: ngram2vec pairs2counts --pairs_file pairs --counts_file counts.n2v
    """
    output = job.output(counts_file)
    source = read_pairs(
        Path(pairs_file), job.vocabulary(input_vocab_file), job.vocabulary(output_vocab_file), job.workspace
    )
    _count(job, source, output, output_id, None)


@stage
def corpus2counts(
    job: Job,
    *,
    corpus_file: ReadMany,
    vocab_file: Read,
    counts_file: Written,
    input_vocab_file: Written | None = None,
    output_vocab_file: Written | None = None,
    cooccur: str = "word_word",
    input_order: int = 1,
    output_order: int | None = None,
    overlap: bool = False,
    win: int = 2,
    sub: float = 1e-5,
    dirty: bool = False,
    dynamic_win: bool = False,
    context: str | Sequence[str] = "window",
    minn: int = 1,
    maxn: int = 4,
    context_file: Read | None = None,
    distance_weight: bool = False,
    seed: int = 7,
    output_id: bool = False,
    aggregate: str = "stripes",
    memory_size: float = 4,
    **_: Unpack[Distributed],
) -> None:
    """corpus2pairs, pairs2vocab and pairs2counts in one: the same counts, with no pairs file.

    Example: ngram2vec corpus2counts --corpus_file corpus.txt --vocab_file vocab --counts_file counts.n2v
        --win 5
    """
    contexts = contexts_of(job)
    output = job.output(counts_file)
    write_vocabularies = _vocabulary_writer(job, input_vocab_file, output_vocab_file)
    if (
        not output.is_native
        and (output_id or output.is_binary)
        and None in (input_vocab_file, output_vocab_file)
    ):
        raise UsageError(
            "counts as ids need their tokens; name two files to write them to, with --input_vocab_file and "
            "--output_vocab_file"
        )
    job.join_cluster()
    source = _from_corpus(job, contexts)
    write_vocabularies(source)
    _count(job, source, output, output_id, win if distance_weight else None)


@stage
def pairs2sgns(
    job: Job,
    *,
    pairs_file: Read,
    input_vocab_file: Read | None = None,
    output_vocab_file: Read | None = None,
    input_vector_file: Written,
    output_vector_file: Written | None = None,
    size: int = 100,
    iter: int = 3,
    lr: float = 0.025,
    negative: int = 5,
    ns_exponent: float = 0.75,
    exact: bool = False,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains skip-gram with negative sampling on a file of pairs.

    Example: ngram2vec pairs2sgns --pairs_file pairs --input_vector_file sgns.input --size 300
    """
    write_vectors = vector_writer(job, input_vector_file, output_vector_file)
    supervision = supervision_of(job)
    source = read_pairs(
        Path(pairs_file), job.vocabulary(input_vocab_file), job.vocabulary(output_vocab_file), job.workspace
    )
    write_vectors(_train(job, source, supervision))


@stage
def corpus2sgns(
    job: Job,
    *,
    corpus_file: ReadMany,
    vocab_file: Read,
    input_vector_file: Written,
    output_vector_file: Written | None = None,
    input_vocab_file: Written | None = None,
    output_vocab_file: Written | None = None,
    cooccur: str = "word_word",
    input_order: int = 1,
    output_order: int | None = None,
    overlap: bool = False,
    win: int = 2,
    sub: float = 1e-5,
    dirty: bool = False,
    dynamic_win: bool = False,
    context: str | Sequence[str] = "window",
    minn: int = 1,
    maxn: int = 4,
    context_file: Read | None = None,
    size: int = 100,
    iter: int = 3,
    lr: float = 0.025,
    negative: int = 5,
    ns_exponent: float = 0.75,
    exact: bool = False,
    seed: int = 7,
    **_: Unpack[Supervised],
) -> None:
    """Trains skip-gram with negative sampling straight from a corpus, on pairs drawn afresh each epoch.

    Example: ngram2vec corpus2sgns --corpus_file corpus.txt --vocab_file vocab --input_vector_file sgns.input
        --size 300 --win 5 --sub 2e-4 --dirty --dynamic_win
    """
    contexts = contexts_of(job)
    write_vectors = vector_writer(job, input_vector_file, output_vector_file)
    write_vocabularies = _vocabulary_writer(job, input_vocab_file, output_vocab_file)
    supervision = supervision_of(job)
    source = _from_corpus(job, contexts)
    write_vocabularies(source)
    write_vectors(_train(job, source, supervision))


def _from_corpus(job: Job, contexts: Contexts) -> PairSource:
    options, workspace = job.options, job.workspace
    vocabulary = read_vocabulary(options["vocab_file"], workspace)
    if own := options.get("context_file"):
        contexts = replace(contexts, own_pairs=read_pairs(own, None, None, workspace))
    return corpus_pairs(job.corpus(), vocabulary, contexts, options["sub"], options["seed"], workspace)


def _train(job: Job, source: PairSource, supervision: Supervision) -> DenseVectors:
    schedule = Schedule(job.options["iter"], job.options["lr"], job.options["seed"])
    settings = {name: job.options[name] for name in ("size", "negative", "ns_exponent", "exact")}
    return train_sgns(source, schedule, supervision, job.workspace, **settings)


def _count(job: Job, source: PairSource, output: Output, as_ids: bool, weighted_win: int | None) -> None:
    shape, weighted = (len(source.centres), len(source.contexts)), weighted_win is not None
    block = source.block
    rows = count_pairs(
        lambda index: block(index, 0), source.n_blocks, shape, job.workspace, weighted_win=weighted_win
    )
    write_counts(
        output, source.centres, source.contexts, rows, job.workspace, weighted=weighted, as_ids=as_ids
    )


def _vocabulary_writer(
    job: Job, centres: Location | None, contexts: Location | None
) -> Callable[[PairSource], None]:
    outputs = job.optional_output(centres), job.optional_output(contexts)

    def write(source: PairSource) -> None:
        for output, vocabulary in zip(outputs, (source.centres, source.contexts), strict=True):
            if output:
                write_vocabulary(output, vocabulary)

    return write
