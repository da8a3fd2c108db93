"""Trains SGNS straight from a corpus, without a file of pairs."""

from dataclasses import dataclass

from ngram2vec.core.command import command
from ngram2vec.core.job import Job
from ngram2vec.stages.pair_flags import PairFlags
from ngram2vec.stages.side_files import WrittenVectorFlags, WrittenVocabularyFlags
from ngram2vec.trainers.callbacks import training_callbacks
from ngram2vec.trainers.sgns import SgnsFlags, train_sgns


@dataclass(frozen=True, kw_only=True)
class Corpus2sgnsFlags(PairFlags, WrittenVectorFlags, WrittenVocabularyFlags, SgnsFlags):
    pass


@command(Corpus2sgnsFlags)
def corpus2sgns(flags: Corpus2sgnsFlags, job: Job) -> None:
    """Trains skip-gram with negative sampling straight from a corpus, on pairs drawn afresh each epoch.

    Example: ngram2vec corpus2sgns --corpus_file corpus.txt --vocab_file vocab --input_vector_file sgns.input
        --size 300 --win 5 --sub 2e-4 --dirty --dynamic_win
    """
    write_vectors, write_vocabularies = flags.vector_writer(job), flags.vocabulary_writer(job)
    aids = training_callbacks(flags, job)
    source = flags.pair_source(job.workspace)
    write_vocabularies(source)
    write_vectors(train_sgns(source, flags, aids, job.workspace))
