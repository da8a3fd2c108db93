"""Do word n-grams improve word vectors, as the second paper claims? Trains CBOW with characters and Sent2Vec
on the start of a corpus, with and without them and with all else equal. Prints a table, and draws gains.svg.

Run again, it reuses the vectors that it has."""

import argparse
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from proposals import print_table

import ngram2vec
from ngram2vec.formats.figures import Plot, colour

COMMON = {"size": 100, "iter": 3, "min_count": 10, "sub": 1e-4}
MODELS = {
    "CBOW": (ngram2vec.corpus2cbow, {"win": 10, "lr": 0.05, "negative": 5}),
    "Sent2Vec": (ngram2vec.corpus2sent2vec, {"lr": 0.2, "negative": 10}),
}
VARIANTS: dict[str, dict[str, int]] = {
    "words": {},
    "bigrams": {"order": 2, "dropout": 2},
    "trigrams": {"order": 3, "dropout": 2},
    "trigrams seen 10 times": {"order": 3, "dropout": 2, "ngram_min_count": 10},
    "trigrams, dropout 0": {"order": 3, "dropout": 0},
    "trigrams, dropout 6": {"order": 3, "dropout": 6},
}
TESTS = {"bruni_men": "MEN", "sim999": "SimLex", "google": "Google", "msr": "MSR"}
Scores = dict[tuple[str, str], Any]  # compare's, by variant and test


def start_of(corpus: Path, millions: float, folder: Path) -> Path:
    """Whole lines, up to so many tokens."""
    path = folder / f"{millions:g}M.txt"
    if not path.exists():
        with corpus.open("rb") as lines:
            totals = np.cumsum([len(line.split()) for line in lines])
            lines.seek(0)
            path.write_bytes(b"".join(islice(lines, int(np.searchsorted(totals, millions * 1e6)) + 1)))
    return path


def compared(text: Path, model: str, variants: list[str], n_seeds: int) -> Scores:
    (train, settings), files = MODELS[model], []
    for variant in variants:
        for seed in range(1, n_seeds + 1):
            path = text.with_name(f"{text.stem} {model} {variant} {seed}.n2v")
            train(
                corpus_file=text,
                input_vector_file=path,
                seed=seed,
                reuse=True,
                **COMMON,
                **settings,
                **VARIANTS[variant],
            )
            files.append(f"{variant}={path}")
    scores = ngram2vec.compare(*files, test_file=list(TESTS)).scores
    return {(score.model, score.test): score for score in scores if "mul" not in score.measure.lower()}


def cell(score: Any) -> str:
    if score.difference is None:
        return f"{score.score:.3f}"
    gain = f"{score.difference:+.3f} ± {score.margin:.3f}"
    return f"**{gain}**" if score.verdict in ("better", "worse") else gain


def draw_gains(axes: Any, results: dict[tuple[float, str], Scores], test: str) -> None:
    for index, variant in enumerate(list(VARIANTS)[1:4]):
        for model, line in zip(MODELS, ("-o", "--s"), strict=True):
            found = {
                size: scores[variant, test]
                for (size, name), scores in results.items()
                if name == model and (variant, test) in scores
            }
            gains, margins = (
                [one.difference for one in found.values()],
                [one.margin for one in found.values()],
            )
            beside = np.array(list(found)) * 1.04 ** (index - 1)
            axes.errorbar(beside, gains, margins, fmt=line, color=colour(index), label=f"{model}, {variant}")
    sizes = sorted({size for size, _ in results})
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.set(xscale="log", xlabel="Millions of tokens", ylabel="Gain over words alone")
    axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
    axes.minorticks_off()
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="cleaned and not compressed")
    parser.add_argument("folder", type=Path, help="for the vectors")
    parser.add_argument("--millions", type=float, nargs="+", default=[4, 16, 64.6], help="of tokens")
    parser.add_argument("--seeds", type=int, nargs="+", default=[3, 2, 2], help="how many, at each size")
    parser.add_argument(
        "--variants", type=int, nargs="+", default=[6, 6, 4], help="the first so many, at each size"
    )
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    results, rows = {}, []
    for millions, n_seeds, n_variants in zip(given.millions, given.seeds, given.variants, strict=False):
        text, variants = start_of(given.corpus, millions, given.folder), list(VARIANTS)[:n_variants]
        for model in MODELS:
            scores = results[millions, model] = compared(text, model, variants, n_seeds)
            rows += [
                [f"{millions:g}M", model, variant, *(cell(scores[variant, test]) for test in TESTS)]
                for variant in variants
            ]
    print_table(["Tokens", "Model", "Rows for", *TESTS.values()], rows)
    plot = Plot("Word n-grams and SimLex-999", 7.5, 3.5, lambda axes: draw_gains(axes, results, "sim999"))
    (given.folder / "gains.svg").write_bytes(plot.render(".svg"))


if __name__ == "__main__":
    main()
