"""Trains SGNS on a file of pairs."""

from dataclasses import dataclass

from ngram2vec.core.command import command
from ngram2vec.core.job import Job
from ngram2vec.stages.side_files import PairFileFlags, WrittenVectorFlags
from ngram2vec.trainers.callbacks import training_callbacks
from ngram2vec.trainers.sgns import SgnsFlags, train_sgns


@dataclass(frozen=True, kw_only=True)
class Pairs2sgnsFlags(PairFileFlags, WrittenVectorFlags, SgnsFlags):
    pass


@command(Pairs2sgnsFlags)
def pairs2sgns(flags: Pairs2sgnsFlags, job: Job) -> None:
    """Trains skip-gram with negative sampling on a file of pairs.

    Example: ngram2vec pairs2sgns --pairs_file pairs --input_vector_file sgns.input --size 300
    """
    write_vectors = flags.vector_writer(job)
    aids = training_callbacks(flags, job)
    write_vectors(train_sgns(flags.pair_source(job.workspace), flags, aids, job.workspace))
