"""Chooses the settings that the user does not give, from the size of the corpus.

A setting is tabulated at a few sizes, in tokens. Between two sizes it follows a power law, and outside their
range it stays constant. At a billion tokens the values are those of the original toolkit and of
fastText. scripts/benchmark/defaults.py measures the rule. After changing a value, raise the `revision` of the
commands that use it.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from ngram2vec.core.options.flags import FlagGroup

log = logging.getLogger(__name__)

Auto = Literal["auto"]
AUTO: Auto = "auto"
Curve = Mapping[float, float]
Rule = Mapping[str, Curve]  # by the name of the flag
Flags = TypeVar("Flags", bound=FlagGroup)

FULL_SIZE = 10**9

VOCABULARY: Rule = {"min_count": {1e5: 3, 1e6: 4, 16e6: 10, FULL_SIZE: 100}}
PAIRS: Rule = {
    "win": {4e6: 5, 16e6: 4, FULL_SIZE: 2},
    "sub": {51_800: 1e-2, FULL_SIZE: 1e-5},  # It falls as the size to the power 0.7.
}
# Small corpora get higher rates, which learn as much as more epochs do and take no time.
# The rate of SGNS stays under half of the one at which training diverges.
SGNS: Rule = {
    "iter": {1e5: 15, 1e6: 10, 16e6: 4, FULL_SIZE: 3},
    "lr": {1e6: 0.075, 16e6: 0.05, FULL_SIZE: 0.025},
}
GLOVE: Rule = {
    "iter": {1e6: 30, 16e6: 15, FULL_SIZE: 10},
    "x_max": {1e6: 10, 16e6: 30, FULL_SIZE: 100},
}
_SUBWORDS: Rule = {"min_count": {1e5: 3, 1e6: 4, 16e6: 5}, "sub": {1e4: 5e-3, 1e6: 1e-4}}
CBOW: Rule = {  # for up to 100 dimensions
    **_SUBWORDS,
    "iter": {1e5: 30, 1e6: 20, 16e6: 5},
    "lr": {1e6: 0.15, 16e6: 0.12, FULL_SIZE: 0.05},
}
SKIPGRAM: Rule = {**_SUBWORDS, "iter": {1e5: 25, 1e6: 12, 16e6: 5}, "lr": {1e6: 0.075, 16e6: 0.05}}
SENT2VEC: Rule = {**_SUBWORDS, "iter": {1e5: 30, 1e6: 15, 16e6: 5}, "lr": {16e6: 0.2, FULL_SIZE: 0.05}}
# `train` merges several models, and recipes/recipe.py says what each is for. It takes the threshold of
# subsampling from PAIRS and the schedule from SGNS. It keeps rarer words than the stages do, since their
# spelling helps to estimate their vectors.
TRAIN: Rule = {
    "min_count": {2e5: 3, 1.4e6: 5, 16e6: 10},
    "win": {1e6: 25, 16e6: 10},
    "neg": {1e6: 1, 16e6: 0.5},
    "svd_size": {1e5: 150, 1.4e6: 200, 16e6: 500},
    "position_size": {2e5: 64, 1.4e6: 128},
    "position_weight": {16e6: 0.5},
    "sgns_size": {1.4e6: 100, 16e6: 300},
    "sgns_weight": {3e4: 0.05, 2e5: 0.8},
    "morphology": {16e6: 0.9},
}

# Maps a number of word pairs to the size of the corpus that gives them, under the rules above.
_TOKENS_BY_PAIRS: Curve = {6: 1, 6e5: 1e5, 5e6: 1e6, 4e7: 16e6, 3.6e8: FULL_SIZE}


def _interpolated(curve: Curve, size: float) -> float:
    return float(np.exp(np.interp(np.log(max(1, size)), np.log(list(curve)), np.log(list(curve.values())))))


def settings_for(rule: Rule, n_tokens: int) -> dict[str, float]:
    """Returns the value of each flag of `rule` for a corpus of `n_tokens`, rounded to a number that a user
    would type. `rule` maps a flag's name to its values at a few sizes of corpus."""

    def rounded(name: str, value: float) -> float:
        if name in ("min_count", "win", "iter"):
            return round(value)
        return float(f"{value:.1g}" if name == "sub" else f"{value:.2g}")

    return {name: rounded(name, _interpolated(curve, n_tokens)) for name, curve in rule.items()}


def cbow_rule(size: int) -> Rule:
    """Returns the rule for CBOW with vectors of `size` dimensions. Its rates for 100 dimensions are near the
    highest that are stable, and with more dimensions they make the loss climb. So they fall as 1 / √size,
    though not below fastText's rate."""
    rates, scale = CBOW["lr"], min(1, 100 / size) ** 0.5
    return {**CBOW, "lr": {n_tokens: max(rate * scale, rates[FULL_SIZE]) for n_tokens, rate in rates.items()}}


def with_toy_sizes(rule: Rule) -> Rule:
    """Returns `rule`, which maps a flag's name to its values by the size of the corpus, extended below 1,000
    tokens. A corpus of 100 tokens then loses none to --min_count or to subsampling."""
    return {
        name: {100: 1, 1000: curve[min(curve)], **curve} if name in ("min_count", "sub") else curve
        for name, curve in rule.items()
    }


def suitable_threshold(n_tokens: int) -> float:
    """Returns the default of --sub for a corpus of `n_tokens`. Subsampling keeps a token with the probability
    √(sub / the token's relative frequency)."""
    return settings_for(PAIRS, n_tokens)["sub"]


def estimated_tokens(n_pairs: float) -> int:
    """Estimates the size of a corpus from the number of its pairs, for files that do not record it."""
    return int(float(f"{_interpolated(_TOKENS_BY_PAIRS, n_pairs):.2g}"))


def with_defaults(
    flags: Flags,
    rule: Rule,
    n_tokens: int,
    statistics: dict[str, Any],
    fixed: Mapping[str, float] | None = None,
) -> Flags:
    """Returns `flags` with each `auto` replaced by its default for a corpus of `n_tokens`. `rule` maps a
    flag's name to its values by the size of the corpus. Values in `fixed`, such as a checkpoint's, take
    precedence. The chosen values are logged, and stored in `statistics`."""
    chosen: dict[str, Any] = {
        name: (fixed or {}).get(name, value)
        for name, value in settings_for(rule, n_tokens).items()
        if getattr(flags, name) == AUTO
    }
    statistics["chosen"] = chosen
    if chosen:
        values = " ".join(f"--{name} {value:g}" for name, value in chosen.items())
        log.info("%s", f"chose {values} for about {n_tokens:,} tokens")
    return replace(flags, **chosen)
