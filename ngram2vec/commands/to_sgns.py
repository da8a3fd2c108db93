"""Pairs, from a file or straight from a corpus, to SGNS vectors."""

from dataclasses import dataclass

from ngram2vec.commands.side_files import PairFileFlags, WrittenVectorFlags, WrittenVocabularyFlags
from ngram2vec.cooccur.pair_flags import PairFlags
from ngram2vec.job.calls import command
from ngram2vec.job.job import Job
from ngram2vec.models.sgns import SgnsFlags, train_sgns
from ngram2vec.training.aids import training_aids


@dataclass(frozen=True, kw_only=True)
class Pairs2sgnsFlags(PairFileFlags, WrittenVectorFlags, SgnsFlags):
    pass


@dataclass(frozen=True, kw_only=True)
class Corpus2sgnsFlags(PairFlags, WrittenVectorFlags, WrittenVocabularyFlags, SgnsFlags):
    pass


@command(Pairs2sgnsFlags)
def pairs2sgns(flags: Pairs2sgnsFlags, job: Job) -> None:
    """Trains skip-gram with negative sampling on a file of pairs.

    Example: ngram2vec pairs2sgns --pairs_file pairs --input_vector_file sgns.input --size 300
    """
    write_vectors = flags.vector_writer(job)
    aids = training_aids(flags, job)
    write_vectors(train_sgns(flags.pair_source(job.workspace), flags, aids, job.workspace))


@command(Corpus2sgnsFlags)
def corpus2sgns(flags: Corpus2sgnsFlags, job: Job) -> None:
    """Trains skip-gram with negative sampling straight from a corpus, on pairs drawn afresh each epoch.

    Example: ngram2vec corpus2sgns --corpus_file corpus.txt --vocab_file vocab --input_vector_file sgns.input
        --size 300 --win 5 --sub 2e-4 --dirty --dynamic_win
    """
    write_vectors, write_vocabularies = flags.vector_writer(job), flags.vocabulary_writer(job)
    aids = training_aids(flags, job)
    source = flags.pair_source(job.workspace)
    write_vocabularies(source)
    write_vectors(train_sgns(source, flags, aids, job.workspace))
