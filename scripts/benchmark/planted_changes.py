"""Measures `change` on two cleaned corpora of one kind of text: its false alarms, its power on planted
changes, and its time beside gensim's. Then it gives the rank correlations on SemEval 2020's samples."""

import argparse
import csv
import os
import random
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmark.beside_peers import PEERS
from benchmark.measuring import Cost, markdown, ngram2vec, run
from ngram2vec.evaluation.datasets import dataset

BANDS = {
    "20–49": 50,
    "50–199": 200,
    "200–999": 1000,
    "1,000 or more": np.inf,
}  # uses in the corpus with fewer
LEVEL = 0.05
N_PLANTED, PLANTED_USES = 200, (100, 5000)
SEMEVAL = {
    "english": ("ccoha1.txt", "ccoha2.txt"),
    "german": ("dta.txt", "bznd.txt"),
    "swedish": ("kubhist2a.txt", "kubhist2b.txt"),
}
Table = dict[str, dict[str, str]]  # the rows, by word


def compared(first: Path, other: Path, flags: str = "--tokenized") -> tuple[Table, Cost]:
    files = shlex.join(["--corpus_file", str(first), "--other_file", str(other)])
    cost = ngram2vec(f"change {files} --output_file table.csv {flags}")
    with open("table.csv", encoding="utf-8-sig", newline="") as file:
        return {row["word"]: row for row in csv.DictReader(file)}, cost


def share_under_level(rows: list[dict[str, str]], column: str) -> str:
    return f"{np.mean([float(row[column]) < LEVEL for row in rows]):.1%}" if rows else ""


def fewer_uses(row: dict[str, str]) -> int:
    return min(int(row["uses"]), int(row["other_uses"]))


def false_alarms(name: str, table: Table) -> list[str]:
    bands: dict[str, list[dict[str, str]]] = {band: [] for band in BANDS}
    for row in table.values():
        bands[next(band for band, limit in BANDS.items() if fewer_uses(row) < limit)].append(row)
    n_found = sum(float(row["q"]) < LEVEL for row in table.values())
    return [name, *(share_under_level(rows, "p") for rows in bands.values()), f"{n_found} of {len(table):,}"]


def dealt(lines: list[str], run_length: int, first_share: float) -> tuple[Path, Path]:
    """Runs of so many lines, each given to one of two files at random."""
    generator, paths = random.Random(1), (Path("first.txt"), Path("other.txt"))
    with paths[0].open("w", encoding="utf-8") as first, paths[1].open("w", encoding="utf-8") as other:
        for start in range(0, len(lines), run_length):
            (first if generator.random() < first_share else other).writelines(
                lines[start : start + run_length]
            )
    return paths


def plant(first: Path, other: Path) -> tuple[list[str], list[str]]:
    """Rewrites the other corpus. Each changed word gets half the uses of a word of like frequency, and each
    rarer word loses four fifths of its own. Gives those two kinds of word."""
    generator, lines = random.Random(2), other.read_text("utf-8").splitlines()
    counts = Counter(first.read_text("utf-8").split()) & Counter(
        word for line in lines for word in line.split()
    )
    words = [word for word, count in counts.most_common() if PLANTED_USES[0] <= count <= PLANTED_USES[1]]
    givers, changed, rarer = zip(
        *(generator.sample(list(alike), 3) for alike in np.array_split(np.array(words, object), N_PLANTED)),
        strict=True,
    )
    rewrites = {giver: (word, 0.5) for giver, word in zip(givers, changed, strict=True)}
    rewrites |= dict.fromkeys(rarer, ("", 0.8))

    def rewritten(word: str) -> str:
        return rewrites[word][0] if word in rewrites and generator.random() < rewrites[word][1] else word

    other.write_text("".join(" ".join(map(rewritten, line.split())) + "\n" for line in lines), "utf-8")
    return list(changed), [*rarer, *givers]


def print_power(first: Path, other: Path) -> None:
    changed, rarer = plant(first, other)
    table, _ = compared(first, other)
    planted = [table[word] for word in changed if word in table]
    kinds = {
        "Changed, with 200 uses or more in each corpus": [row for row in planted if int(row["uses"]) >= 200],
        "Changed, with 100 to 199": [row for row in planted if int(row["uses"]) < 200],
        "Only made rarer": [table[word] for word in rarer if word in table],
    }
    rows = [[kind, str(len(own)), share_under_level(own, "q")] for kind, own in kinds.items()]
    print(markdown(["Words", "Number", "With q < .05"], rows), end="\n\n", flush=True)


def print_times(first: Path, other: Path, ours: Cost) -> None:
    """gensim's defaults are its fastest usual settings."""
    seconds = 0.0
    for corpus in (first, other):
        Path("corpus.txt").unlink(missing_ok=True)
        Path("corpus.txt").symlink_to(corpus)
        seconds += run([PEERS, "gensim_defaults", str(os.cpu_count())]).seconds
    print(f"change: {ours.seconds:.0f} s and {ours.megabytes:,.0f} MB; gensim on both: {seconds:.0f} s\n")


def semeval_row(language: str) -> list[str]:
    """With a bootstrap interval over the target words."""
    folder = dataset(f"semeval_{language}").fetch()
    table, _ = compared(*(next(folder.glob(f"{name}*")) for name in SEMEVAL[language]))
    truth = dict(line.split() for line in (folder / "truth/graded.txt").read_text("utf-8").splitlines())
    pairs = np.array(
        [(table[word]["score"], rating) for word, rating in truth.items() if word in table], float
    )
    resamples = np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))
    low, high = np.quantile([spearmanr(pairs[ids]).statistic for ids in resamples], [0.025, 0.975])
    rho = spearmanr(pairs).statistic
    return [language.title(), f"{len(pairs)} of {len(truth)}", f"{rho:.2f}", f"{low:.2f} to {high:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=Path, help="cleaned and not compressed")
    parser.add_argument("other", type=Path)
    parser.add_argument("output_dir", type=Path)
    given = parser.parse_args()
    first, other = given.first.resolve(), given.other.resolve()
    given.output_dir.mkdir(parents=True)
    os.chdir(given.output_dir)

    table, cost = compared(first, other, "")
    print_times(first, other, cost)
    lines = first.read_text("utf-8").splitlines(True) + other.read_text("utf-8").splitlines(True)
    rows = [
        false_alarms("The two as they are", table),
        false_alarms("Dealt by single lines", compared(*dealt(lines, 1, 0.5))[0]),
        false_alarms("Dealt by 1,000 lines, 1 : 5", compared(*dealt(lines, 1000, 1 / 6))[0]),
        false_alarms("Dealt by 1,000 lines", compared(*dealt(lines, 1000, 0.5))[0]),
    ]
    print(markdown(["Corpora", *BANDS, "With q < .05"], rows), end="\n\n", flush=True)
    print_power(Path("first.txt"), Path("other.txt"))
    print(markdown(["Language", "Targets", "Spearman", "95% interval"], map(semeval_row, SEMEVAL)))
