"""Sent2Vec: a word is predicted from the mean of the rest of its line, with that line's word n-grams."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from ngram2vec._kernels.sent2vec_step import SentenceLearner
from ngram2vec.data.subword_model import Layout
from ngram2vec.job.meanings import NEGATIVE
from ngram2vec.models.subword import Architecture
from ngram2vec.models.subword_flags import PAPERS_BIGRAMS, PAPERS_TRIGRAMS, PAPERS_VOCABULARY, WordNgramFlags
from ngram2vec.models.subword_steps import BlockReader, Setup
from ngram2vec.training.loop import Schedule, Turn

LANES = 8  # sentences whose targets share their negatives
MAX_SENTENCE = 1024  # known words; a longer line is cut into sentences of this length

_PAPERS = {**PAPERS_VOCABULARY, "lr": 0.2, "iter": 9, "negative": 10}


@dataclass(frozen=True, kw_only=True)
class Sent2vecFlags(WordNgramFlags):
    negative: Annotated[int, NEGATIVE] = 10

    presets: ClassVar = {
        "sent2vec-uni": {**_PAPERS, "sub": 1e-5},
        "sent2vec-bi": {**_PAPERS, **PAPERS_BIGRAMS, "sub": 5e-5, "dropout": 4},
        "sent2vec-tri": {**_PAPERS, **PAPERS_TRIGRAMS, "sub": 5e-6, "dropout": 4},
    }


def sent2vec_architecture(flags: Sent2vecFlags) -> Architecture:
    return Architecture(
        flags.with_word_ngrams(Layout("sent2vec")),
        Schedule(flags.iter, flags.lr, flags.seed),
        lambda setup: partial(_new_reader, setup, flags),
        longest_line=MAX_SENTENCE,
    )


def _new_reader(setup: Setup, flags: Sent2vecFlags) -> BlockReader:
    learner = SentenceLearner(
        *setup.arrays(), n_negatives=flags.negative, order=flags.order, dropout=flags.dropout,
        n_lanes=1 if flags.exact else LANES, exact=flags.exact,
    )  # fmt: skip
    learner.freeze(setup.frozen)

    def start(turn: Turn) -> None:
        """With the sentences that start in the block."""
        stretch = setup.text.read(turn.block, turn.epoch, 1, MAX_SENTENCE)
        bounds = np.append(np.flatnonzero(stretch.starts_line), len(stretch.words)).astype(np.int32)
        first, last = np.searchsorted(bounds, [stretch.lo, stretch.hi])
        learner.start(stretch.words, bounds[first : last + 1], stretch.radii, turn.key, turn.rate)

    return BlockReader(learner, start)
