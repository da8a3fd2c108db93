"""fastText's skip-gram: each neighbour is predicted from the mean of a word's rows."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from ngram2vec.data.subword_model import Layout
from ngram2vec.models.subword import Architecture
from ngram2vec.models.subword_flags import PAPERS_CHARACTERS, PAPERS_VOCABULARY, WindowFlags
from ngram2vec.models.windowed import window_reader_maker
from ngram2vec.training.loop import Schedule

_PAPERS = {**PAPERS_VOCABULARY, "lr": 0.05, "iter": 15, "sub": 1e-4, "win": 5, "negative": 5}


@dataclass(frozen=True, kw_only=True)
class SkipgramFlags(WindowFlags):
    presets: ClassVar = {
        "skipgram": {**_PAPERS, "maxn": 0},
        "skipgram-char": {**_PAPERS, **PAPERS_CHARACTERS},
    }


def skipgram_architecture(flags: SkipgramFlags) -> Architecture:
    return Architecture(
        flags.with_characters(Layout("skipgram")),
        Schedule(flags.iter, flags.lr, flags.seed, shuffles=False),
        partial(window_reader_maker, flags=flags),
        win=flags.win,
    )
