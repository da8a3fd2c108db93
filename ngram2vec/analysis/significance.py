"""From each word's surprises to p and q, by comparing words of like frequency."""

import logging

import numpy as np

from ngram2vec.core.arrays import Array

log = logging.getLogger(__name__)

MOST_BANDS = 8  # few, so that a band has enough deals for the small p that a lone discovery needs
GROUP_WORDS = 400  # it takes so many to know the typical word well
CLEAR_CHANGE = 3.5  # a word with so great a surprise is not typical
LEAST_SHIFT, MOST_SHIFT, MOST_STRETCH = -1.5, 1.0, 1.4


def p_values(surprises: list[Array], counts: Array) -> Array:
    """Each word's real surprise is ranked among the dealt ones of all words in its band of frequency."""
    real, p = np.array([own[0] for own in surprises]), np.ones(len(surprises))
    by_frequency, n_groups = np.argsort(counts, kind="stable"), max(1, len(surprises) // GROUP_WORDS)

    def dealt(words: Array) -> Array:
        return np.concatenate([surprises[word][1:] for word in words])

    if np.median(real) > MOST_SHIFT:
        log.info("the corpora differ throughout, as genres do; read the scores for what differs most")
    for group in np.array_split(by_frequency, n_groups):
        real[group] = _matched_to_deals(real[group], dealt(group))
    for band in np.array_split(by_frequency, min(n_groups, MOST_BANDS)):
        by_chance = np.sort(dealt(band))
        p[band] = (1 + len(by_chance) - np.searchsorted(by_chance, real[band])) / (1 + len(by_chance))
    return p


def _matched_to_deals(real: Array, dealt: Array) -> Array:
    """Shifts and scales the real surprises so that their quartiles are those of the deals.

    Blocks are never quite exchangeable. A text drifts from block to block, and two samples of the same
    documents are more alike than two deals. Either moves all words a little, and this takes that out (an
    empirical null: Efron, JASA 2004). It is bounded, so that corpora which differ throughout still show it,
    and those that share their text show nothing. A small group is matched only in part.
    """
    typical = real[real < CLEAR_CHANGE] if np.median(real) < CLEAR_CHANGE else real
    found, expected = np.quantile(typical, [0.25, 0.75]), np.quantile(dealt, [0.25, 0.75])
    trust = min(1, len(real) / GROUP_WORDS)
    shift = trust * np.clip(found.mean() - expected.mean(), LEAST_SHIFT, MOST_SHIFT)
    stretch = np.clip(np.ptp(found) / max(np.ptp(expected), 1e-6), 1 / MOST_STRETCH, MOST_STRETCH) ** trust
    return expected.mean() + (real - shift - expected.mean()) / stretch
