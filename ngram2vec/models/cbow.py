"""CBOW: a word is predicted from the mean of its neighbours' rows, and of the window's word n-grams."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

from ngram2vec.data.subword_model import Layout
from ngram2vec.job.flags import TINY, About
from ngram2vec.models.subword import Architecture
from ngram2vec.models.subword_flags import (
    PAPERS_BIGRAMS,
    PAPERS_CHARACTERS,
    PAPERS_TRIGRAMS,
    PAPERS_VOCABULARY,
    WindowFlags,
    WordNgramFlags,
)
from ngram2vec.models.windowed import window_reader_maker
from ngram2vec.training.loop import Schedule

STOP_AT = About("Stop after this share of the schedule, while the rate is still above 0.", (TINY, 1))

_PAPERS = {**PAPERS_VOCABULARY, "lr": 0.05, "iter": 9, "sub": 1e-4, "win": 10, "negative": 5}


@dataclass(frozen=True, kw_only=True)
class CbowFlags(WindowFlags, WordNgramFlags):
    stop_at: Annotated[float, STOP_AT] = 1

    presets: ClassVar = {
        "cbow": {**_PAPERS, "iter": 5, "maxn": 0, "stop_at": 0.6},
        "cbow-char": {**_PAPERS, **PAPERS_CHARACTERS, "stop_at": 0.75},
        "cbow-char-bi": {**_PAPERS, **PAPERS_CHARACTERS, **PAPERS_BIGRAMS, "dropout": 2, "stop_at": 0.8},
        "cbow-char-tri": {**_PAPERS, **PAPERS_CHARACTERS, **PAPERS_TRIGRAMS, "dropout": 2, "stop_at": 0.8},
    }


def cbow_architecture(flags: CbowFlags) -> Architecture:
    layout = Layout("cbow-ngrams" if flags.order > 1 else "cbow")
    return Architecture(
        flags.with_word_ngrams(flags.with_characters(layout)),
        Schedule(flags.iter, flags.lr, flags.seed, stop_at=flags.stop_at),
        partial(window_reader_maker, flags=flags, dropout=flags.dropout),
        win=flags.win,
    )
