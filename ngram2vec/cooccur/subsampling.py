"""The threshold of subsampling that suits a corpus's size."""

import logging
from typing import Literal

import numpy as np

from ngram2vec.core.arrays import Array
from ngram2vec.errors import advise

log = logging.getLogger(__name__)

Threshold = float | Literal["auto"]
TOO_LOW = 4  # times under the suitable threshold


def suitable_threshold(n_tokens: int) -> float:
    """For the rule √(t/f). It is the first paper's 1e-5 at a billion tokens, and follows the values that
    score best on less: about 2e-4 at 16 million, and 1e-3 at one and a half."""
    return float(f"{min(0.01, 1e-5 * (1e9 / max(1, n_tokens)) ** 0.7):.1g}")


def resolved_threshold(sub: Threshold, word_counts: Array, *, scale: float = 1) -> float:
    """`scale` is for a rule that keeps more tokens at the same threshold."""
    total = int(word_counts.sum())
    suitable = scale * suitable_threshold(total)
    if sub == "auto":
        log.info("--sub auto is %g", suitable)
        return suitable
    if 0 < sub < suitable / TOO_LOW:
        kept = np.minimum(word_counts, np.sqrt(sub / scale * total * word_counts)).sum()
        advise(
            f"--sub {sub:g} leaves only about {kept / total:.0%} of these {total:,} tokens, too few to "
            "learn from; pass --sub auto"
        )
    return sub
