"""Sent2Vec: a word is predicted from the mean of the rest of its line, with that line's word n-grams."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from ngram2vec._kernels.sent2vec_step import SentenceLearner
from ngram2vec.data.subword_model import Layout
from ngram2vec.errors import UsageError
from ngram2vec.job.meanings import NEGATIVE
from ngram2vec.models.subword import Architecture, Setup
from ngram2vec.models.subword_flags import PAPERS_BIGRAMS, PAPERS_TRIGRAMS, PAPERS_VOCABULARY, WordNgramFlags
from ngram2vec.training.loop import Schedule, Step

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

    def check(self) -> None:
        if self.exact and (self.order == 1 or not self.dropout):
            raise UsageError(
                "--exact does nothing without word n-grams and dropout: the step is exact already"
            )


def sent2vec_architecture(flags: Sent2vecFlags) -> Architecture:
    return Architecture(
        flags.with_word_ngrams(Layout("sent2vec")),
        Schedule(flags.iter, flags.lr, flags.seed),
        lambda setup: partial(_new_step, setup, flags),
        longest_line=MAX_SENTENCE,
    )


def _new_step(setup: Setup, flags: Sent2vecFlags) -> Step:
    layout = setup.model.layout
    learner = SentenceLearner(
        setup.model.inputs, setup.outputs, setup.noise, n_negatives=flags.negative,
        order=layout.order, n_buckets=layout.ngram_buckets, dropout=flags.dropout, exact=flags.exact,
    )  # fmt: skip
    learner.freeze(setup.frozen)

    def step(block: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
        """Trains on the sentences that start in the block."""
        stretch = setup.text.read(block, epoch, 1, MAX_SENTENCE)
        bounds = np.append(np.flatnonzero(stretch.starts_line), len(stretch.words)).astype(np.int32)
        first, last = np.searchsorted(bounds, [stretch.lo, stretch.hi])
        return learner.train(stretch.words, bounds[first : last + 1], stretch.radii, key, rate)

    return step
