"""The flags that CBOW, skip-gram and Sent2Vec share."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from ngram2vec.cooccur.defaults import AUTO, Auto
from ngram2vec.core.options import shared
from ngram2vec.core.options.flags import Needs, Option, Written
from ngram2vec.errors import UsageError
from ngram2vec.formats.models import load
from ngram2vec.trainers.callbacks import CorpusTrainingFlags
from ngram2vec.vectors.model import Vectors
from ngram2vec.vectors.subword_weights import Layout

# Parts of the presets, from Table 3 of Gupta et al. (2019).
PAPERS_VOCABULARY = {"size": 300, "max_vocab": 750_000, "min_count": 5}
PAPERS_CHARACTERS = {"minn": 3, "maxn": 6, "char_buckets": 2_000_000}
PAPERS_BIGRAMS = {"order": 2, "ngram_buckets": 2_000_000}
PAPERS_TRIGRAMS = {"order": 3, "ngram_buckets": 4_000_000}


@dataclass(frozen=True, kw_only=True)
class SubwordFlags(CorpusTrainingFlags):
    model_file: Annotated[
        Written | None,
        shared.MODEL_FILE.with_help(
            "The whole model to write, with its n-grams' vectors. A *.n2v holds all of it."
        ),
    ] = None
    input_vector_file: Annotated[Written | None, shared.INPUT_VECTOR_FILE] = None
    preset: Annotated[
        str | None,
        Option(
            "Take the settings of Gupta et al. (2019). Flags that you give take precedence.",
            changes_result=False,
        ),
    ] = None
    iter: Annotated[int | Auto, shared.ITER] = AUTO
    lr: Annotated[float | Auto, shared.LR] = AUTO
    negative: Annotated[int, shared.NEGATIVE] = 5
    sub: Annotated[float | Auto, shared.SUB] = AUTO
    min_count: Annotated[int | Auto, shared.MIN_COUNT] = AUTO
    max_vocab: Annotated[int | None, shared.MAX_VOCAB] = None
    exact: Annotated[bool, shared.EXACT] = False
    repeatable: Annotated[
        bool, Option("Make the result the same, byte for byte, on any number of threads. It is slower.")
    ] = False

    revision: ClassVar[int] = 5

    def reused_result(self) -> Vectors | None:
        path = self.model_file or self.input_vector_file
        return load(path) if path else None


@dataclass(frozen=True, kw_only=True)
class WindowFlags(SubwordFlags):
    """The flags of the models whose context is a window of words, each with its character n-grams."""

    win: Annotated[
        int, shared.WIN.with_help("The largest number of context words on each side of a word.")
    ] = 5
    # fastText's users turn characters off with --minn 0 --maxn 0.
    minn: Annotated[int, shared.MINN, Needs("--maxn above 0", lambda flags: flags.maxn or not flags.minn)] = 3
    maxn: Annotated[
        int, shared.MAXN.with_help("The length of the longest character n-grams. 0 turns them off.")
    ] = 6
    char_buckets: Annotated[
        int,
        Option("The number of rows that character n-grams are hashed to.", (1, 2**53)),
        Needs("--maxn above 0", lambda flags: flags.maxn > 0),
    ] = 2_000_000

    def check(self) -> None:
        if self.maxn and self.minn > self.maxn:
            raise UsageError(f"--minn {self.minn} is above --maxn {self.maxn}")

    def with_characters(self, layout: Layout) -> Layout:
        if not self.maxn:
            return layout
        return replace(layout, minn=self.minn, maxn=self.maxn, char_buckets=self.char_buckets)


WITH_WORD_NGRAMS = Needs("--order above 1", lambda flags: flags.order > 1)
WITH_HASHING = Needs(
    "--order above 1, without --ngram_min_count", lambda flags: flags.order > 1 and not flags.ngram_min_count
)


@dataclass(frozen=True, kw_only=True)
class WordNgramFlags(SubwordFlags):
    """The flags of the models that have vectors for word n-grams too."""

    order: Annotated[int, shared.ORDER] = 1
    ngram_buckets: Annotated[
        int,
        Option("The number of rows that word n-grams are hashed to.", (1, 2**53)),
        WITH_HASHING,
    ] = 2_000_000
    ngram_min_count: Annotated[
        int | None,
        Option(
            "Do not hash word n-grams, but give a row to each one that occurs this many times.", (1, 2**53)
        ),
        WITH_WORD_NGRAMS,
    ] = None
    dropout: Annotated[
        int,
        Option(
            "Choose this many positions at random, and leave out the word n-grams that cover them.",
            (0, 10**6),
        ),
        WITH_WORD_NGRAMS,
    ] = 2

    def with_word_ngrams(self, layout: Layout) -> Layout:
        if self.order == 1:
            return layout
        n_buckets = 0 if self.ngram_min_count else self.ngram_buckets
        return replace(layout, order=self.order, ngram_buckets=n_buckets)
