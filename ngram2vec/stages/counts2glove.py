"""Counts to GloVe vectors."""

from dataclasses import dataclass

from ngram2vec.core.command import command
from ngram2vec.core.job import Job
from ngram2vec.stages.side_files import CountFileFlags, WrittenVectorFlags
from ngram2vec.trainers.callbacks import training_callbacks
from ngram2vec.trainers.glove import GloveFlags, train_glove


@dataclass(frozen=True, kw_only=True)
class Counts2gloveFlags(CountFileFlags, WrittenVectorFlags, GloveFlags):
    pass


@command(Counts2gloveFlags)
def counts2glove(flags: Counts2gloveFlags, job: Job) -> None:
    """Trains GloVe on counts, which need no shuffling. Counts as ids need their two vocabularies.

    Example: ngram2vec counts2glove --counts_file counts.n2v --input_vector_file glove.input --size 300
    """
    write_vectors = flags.vector_writer(job)
    aids = training_callbacks(flags, job)
    write_vectors(train_glove(flags.counts(job.workspace), flags, aids, job.workspace))
