"""Pairs, from a file or straight from a corpus, to the matrix of their counts."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.commands.side_files import PairFileFlags, WrittenVocabularyFlags
from ngram2vec.cooccur.counting import count_pairs
from ngram2vec.cooccur.pair_flags import WITH_WINDOW, PairFlags
from ngram2vec.data.pair_source import PairSource
from ngram2vec.errors import UsageError
from ngram2vec.formats.count_files import write_counts
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, Written
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import COUNTS_FILE
from ngram2vec.job.resources import ClusterFlags, MemoryFlags, ReuseFlags
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.outputs import Output

OUTPUT_ID = About("Write text counts as ids, not as tokens.", changes_result=False)
AGGREGATE = About(
    "Accepted for old scripts; the result is the same.", choices=("stripes", "pairs"), changes_result=False
)
DISTANCE_WEIGHT = About("Count a pair as 1 / distance, as Stanford's GloVe does.")


@dataclass(frozen=True, kw_only=True)
class CountingFlags(MemoryFlags):
    counts_file: Annotated[Written, COUNTS_FILE]
    output_id: Annotated[bool, OUTPUT_ID] = False
    aggregate: Annotated[str, AGGREGATE] = "stripes"


@dataclass(frozen=True, kw_only=True)
class Pairs2countsFlags(PairFileFlags, CountingFlags, ReuseFlags):
    pass


@dataclass(frozen=True, kw_only=True)
class Corpus2countsFlags(PairFlags, CountingFlags, WrittenVocabularyFlags, ClusterFlags):
    distance_weight: Annotated[bool, DISTANCE_WEIGHT, WITH_WINDOW] = False


@command(Pairs2countsFlags)
def pairs2counts(flags: Pairs2countsFlags, job: Job) -> None:
    """Counts the pairs into a sparse matrix, within --memory_size.

    Example: ngram2vec pairs2counts --pairs_file pairs --counts_file counts.n2v
    """
    output = job.output(flags.counts_file)
    _count(flags.pair_source(job.workspace), output, flags, job.workspace, weighted_win=None)


@command(Corpus2countsFlags)
def corpus2counts(flags: Corpus2countsFlags, job: Job) -> None:
    """corpus2pairs, pairs2vocab and pairs2counts in one: the same counts, with no pairs file.

    Example: ngram2vec corpus2counts --corpus_file corpus.txt --vocab_file vocab --counts_file counts.n2v
        --win 5
    """
    output, write_vocabularies = job.output(flags.counts_file), flags.vocabulary_writer(job)
    holds_ids = not output.is_native and (flags.output_id or output.is_binary)
    if holds_ids and not (flags.input_vocab_file and flags.output_vocab_file):
        raise UsageError(
            "counts as ids need their tokens; name two files to write them to, with --input_vocab_file and "
            "--output_vocab_file"
        )
    flags.join_cluster(job.workspace, flags.corpus_file)
    source = flags.pair_source(job.workspace, for_counting=True)
    write_vocabularies(source)
    _count(source, output, flags, job.workspace, weighted_win=flags.win if flags.distance_weight else None)


def _count(
    source: PairSource,
    output: Output,
    flags: CountingFlags,
    workspace: Workspace,
    *,
    weighted_win: int | None,
) -> None:
    shape = len(source.centres), len(source.contexts)
    block = source.block  # a cluster's tasks then carry no vocabularies
    rows = count_pairs(
        lambda index: block(index, 0),
        source.n_blocks,
        shape,
        workspace,
        weighted_win=weighted_win,
        one_way=source.one_way,
    )
    weighted = weighted_win is not None
    write_counts(
        output, source.centres, source.contexts, rows, workspace, weighted=weighted, as_ids=flags.output_id
    )
