"""CBOW: a word is predicted from the mean of its neighbours' rows, and of the window's word n-grams."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from ngram2vec.cooccur import defaults
from ngram2vec.core.options.command import command
from ngram2vec.core.options.flags import TINY, Option
from ngram2vec.core.options.job import Job
from ngram2vec.trainers.subword.fitting import Architecture, train_and_write
from ngram2vec.trainers.subword.shared_flags import (
    PAPERS_BIGRAMS,
    PAPERS_CHARACTERS,
    PAPERS_TRIGRAMS,
    PAPERS_VOCABULARY,
    WindowFlags,
    WordNgramFlags,
)
from ngram2vec.vectors.model import Vectors
from ngram2vec.vectors.subword_weights import Layout

_PAPERS = {**PAPERS_VOCABULARY, "lr": 0.05, "iter": 9, "sub": 1e-4, "win": 10, "negative": 5}


@dataclass(frozen=True, kw_only=True)
class CbowFlags(WindowFlags, WordNgramFlags):
    stop_at: Annotated[
        float,
        Option(
            "Stop after this fraction of the epochs, while the learning rate is still above 0.", (TINY, 1)
        ),
    ] = 1

    revision: ClassVar[int] = WindowFlags.revision + 1
    presets: ClassVar = {
        "cbow": {**_PAPERS, "iter": 5, "maxn": 0, "stop_at": 0.6},
        "cbow-char": {**_PAPERS, **PAPERS_CHARACTERS, "stop_at": 0.75},
        "cbow-char-bi": {**_PAPERS, **PAPERS_CHARACTERS, **PAPERS_BIGRAMS, "dropout": 2, "stop_at": 0.8},
        "cbow-char-tri": {**_PAPERS, **PAPERS_CHARACTERS, **PAPERS_TRIGRAMS, "dropout": 2, "stop_at": 0.8},
    }


@command(CbowFlags)
def corpus2cbow(flags: CbowFlags, job: Job) -> Vectors:
    """Trains fastText's CBOW, with word n-grams if --order is above 1. Subsampling keeps a word of
    frequency f with the chance √(t/f) + t/f.

    Example: ngram2vec corpus2cbow --corpus_file corpus.txt --model_file cbow.n2v --preset cbow-char-bi
    """
    layout = flags.with_characters(Layout("cbow-ngrams" if flags.order > 1 else "cbow"))
    layout = flags.with_word_ngrams(layout)
    rule = defaults.cbow_rule(flags.size)
    architecture = Architecture(layout, rule, flags.win, flags.dropout, flags.stop_at)
    return train_and_write(architecture, flags, job)
