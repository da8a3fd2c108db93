"""Prints, as shell variables, how the papers' settings change for a corpus. The rule is the stages' own.

Usage: settings.py CORPUS SIZE [TOKENS], where SIZE is the number of dimensions, and TOKENS stands in for
counting the corpus.
"""

import shlex
import sys
from pathlib import Path

from ngram2vec.cooccur import defaults
from ngram2vec.cooccur.corpus import Corpus
from ngram2vec.cooccur.words import count_words
from ngram2vec.core.parallel.workspace import Workspace
from ngram2vec.errors import Error


def variables(n_tokens: int, size: int) -> dict[str, float]:
    """Returns the settings for a corpus of `n_tokens` and vectors of `size` dimensions. One whose name
    ends in `_scale` multiplies the published values, so that a table's rows keep their ratios."""

    def value(rule: defaults.Rule, name: str) -> float:
        return defaults.settings_for(rule, n_tokens)[name]

    def scale(rule: defaults.Rule, name: str) -> float:
        return value(rule, name) / defaults.settings_for(rule, defaults.FULL_SIZE)[name]

    return {
        "n_tokens": n_tokens,
        "min_count": min(10, value(defaults.VOCABULARY, "min_count")),
        "subword_min_count": value(defaults.CBOW, "min_count"),
        "window_sub": value(defaults.CBOW, "sub"),
        "sgns_lr": value(defaults.SGNS, "lr"),
        "cbow_lr": value(defaults.cbow_rule(size), "lr"),
        "skipgram_lr": value(defaults.SKIPGRAM, "lr"),
        "x_max": value(defaults.GLOVE, "x_max"),
        "sub_scale": scale(defaults.PAIRS, "sub"),
        "sgns_iter_scale": scale(defaults.SGNS, "iter"),
        "glove_iter_scale": scale(defaults.GLOVE, "iter"),
        "subword_iter_scale": scale(defaults.SKIPGRAM, "iter"),
    }


def tokens_in(corpus: Path) -> int:
    try:
        with Workspace() as workspace:
            return count_words(Corpus.of([corpus]), workspace, min_count=1, with_spool=False).n_tokens
    except Error as error:
        sys.exit(f"ngram2vec: {error}")


def in_words(n_tokens: int) -> str:
    """Returns a corpus's size for a caption, such as 64.6 million."""
    rounded = float(f"{n_tokens:.3g}")
    if rounded >= 1e9:
        return f"{rounded / 1e9:g} billion"
    return f"{rounded / 1e6:g} million" if rounded >= 1e6 else f"{n_tokens:,}"


def main(corpus: str, size: str, tokens: str = "") -> None:
    n_tokens = int(float(tokens)) if tokens else tokens_in(Path(corpus))
    for name, value in variables(n_tokens, int(size)).items():
        print(f"{name}={value:.12g}")
    print(f"size_text={shlex.quote(in_words(n_tokens))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
