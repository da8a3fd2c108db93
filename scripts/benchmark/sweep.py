"""Scores `train`'s recipes on the start of a corpus, at several sizes: each recipe as it is, and with one
setting changed. With --beside it times `train` itself, beside gensim's defaults."""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmark.measuring import Cost, coverage_and_scores, markdown, ngram2vec, run
from ngram2vec.recipes.plan import Planner
from ngram2vec.recipes.recipe import RECIPES, Recipe, recipe_for
from ngram2vec.text.tokenizer import Tokenizer

SCRIPTS = Path(__file__).resolve().parent.parent
HEADER = ["Tokens", "Vectors", "Seconds", "MB", "WS353", "MEN", "Similarity", "Google", "MSR"]


def write_start(corpus: Path, n_tokens: int, output: Path) -> int:
    """Whole lines, until they have so many tokens. Returns how many they have."""
    written = 0
    with corpus.open("rb") as lines, output.open("wb") as file:
        for line in lines:
            file.write(line)
            written += len(line.split())
            if written >= n_tokens:
                break
    return written


def candidates(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    yield "chosen", recipe
    for name in ("spelling", "size", "win", "min_count"):
        own = getattr(recipe, name)
        for value in (type(own)(own / 2), 2 * own):
            yield f"{name} {value:g}", replace(recipe, **{name: value})
    for part in recipe.parts:
        yield f"no {part.model}", replace(recipe, parts=tuple(one for one in recipe.parts if one != part))
    for least, other in RECIPES.items():
        if other != recipe:
            yield f"the recipe from {least:,} tokens", other


def recipe_rows(n_tokens: int) -> Iterator[list[str]]:
    corpus = {"corpus_file": [Path("corpus.txt")]}
    for name, recipe in candidates(recipe_for(n_tokens)):
        planner, model = Planner(Path("."), {}), Path("model.n2v")
        calls = [
            planner.vocabulary(corpus, recipe),
            *planner.training(corpus, recipe, n_tokens, Tokenizer(), model),
        ]
        yield row(n_tokens, name, ngram2vec(*(str(call).removeprefix("ngram2vec ") for call in calls)), model)


def beside_rows(n_tokens: int) -> Iterator[list[str]]:
    cost = ngram2vec("train --corpus_file corpus.txt --model_file model.n2v")
    yield row(n_tokens, "`train`", cost, Path("model.n2v"))
    cost = run([str(SCRIPTS / "benchmark/peers.py"), "gensim_defaults", str(os.cpu_count())])
    yield row(n_tokens, "gensim's defaults", cost, Path("peer.txt"))


def row(n_tokens: int, name: str, cost: Cost, vectors: Path) -> list[str]:
    figures = [f"{score:.3f} ({share:.0%})" for share, score in coverage_and_scores(str(vectors))]
    cells = [f"{n_tokens / 1e6:.1f}M", name, f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}", *figures]
    print(*cells, sep=" | ", file=sys.stderr, flush=True)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="cleaned and not compressed")
    parser.add_argument("folder", type=Path, help="for the models")
    parser.add_argument("--millions", type=float, nargs="+", default=[0.2, 1.36, 4, 16.2], help="of tokens")
    parser.add_argument("--beside", action="store_true")
    given = parser.parse_args()
    corpus, rows = given.corpus.resolve(), []
    given.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(given.folder)
    for millions in given.millions:
        n_tokens = write_start(corpus, int(millions * 1e6), Path("corpus.txt"))
        rows += beside_rows(n_tokens) if given.beside else recipe_rows(n_tokens)
    print(markdown(HEADER, rows))
