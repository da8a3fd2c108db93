"""A corpus to its vocabulary."""

from dataclasses import dataclass
from typing import Annotated

from ngram2vec.cooccur.ngrams import count_vocabulary
from ngram2vec.errors import UsageError
from ngram2vec.formats.vocabulary_files import write_vocabulary
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import CORPUS_FILE, MIN_COUNT, ORDER, VOCAB_FILE
from ngram2vec.job.resources import ClusterFlags, MemoryFlags
from ngram2vec.text.corpus import Corpus

MAX_LENGTH = About("Leave out tokens of more characters, an n-gram's joiners included.", (1, 2**31))


@dataclass(frozen=True, kw_only=True)
class Corpus2vocabFlags(MemoryFlags, ClusterFlags):
    corpus_file: Annotated[ReadMany, CORPUS_FILE]
    vocab_file: Annotated[Written, VOCAB_FILE]
    feature: Annotated[str, About("Count words, or n-grams too.", choices=("word", "ngram"))] = "word"
    order: Annotated[int | None, ORDER] = None
    min_count: Annotated[int, MIN_COUNT] = 100
    max_length: Annotated[int, MAX_LENGTH] = 50

    def check(self) -> None:
        if self.feature == "word" and self.order not in (None, 1):
            raise UsageError(f"--order {self.order} needs --feature ngram")


@command(Corpus2vocabFlags)
def corpus2vocab(flags: Corpus2vocabFlags, job: Job) -> None:
    """Counts a corpus's words exactly, and with --feature ngram its n-grams up to --order, 2 unless given.

    Example: ngram2vec corpus2vocab --corpus_file corpus.txt --vocab_file vocab --feature ngram --min_count 10
    """
    order = 1 if flags.feature == "word" else flags.order or 2
    output = job.output(flags.vocab_file)
    flags.join_cluster(job.workspace, flags.corpus_file)
    corpus = Corpus.of(paths_in(flags.corpus_file))
    vocabulary = count_vocabulary(
        corpus, job.workspace, order=order, min_count=flags.min_count, max_length=flags.max_length
    )
    write_vocabulary(output, vocabulary)
