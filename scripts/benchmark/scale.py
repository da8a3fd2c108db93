"""Counts bi_bi pairs in a synthetic corpus that is grown from a real one, and checks the result. A billion
tokens need 60 GB of disk. Then it counts the real corpus with and without the parts of Algorithm 1."""

import argparse
import os
import re
import shlex
import shutil
from pathlib import Path

from benchmark.measuring import Cost, markdown, ngram2vec, run

STEPS = [str(Path(__file__).resolve().parent), "scale_steps"]
BI_BI = "--cooccur ngram_ngram --input_order 2 --output_order 2 --overlap --win 2 --sub 0"


def vocabulary_of(corpus: str) -> str:
    files = f"--corpus_file {shlex.quote(corpus)} --vocab_file vocab.n2v"
    return f"corpus2vocab {files} --feature ngram --min_count 10"


def number(pattern: str, cost: Cost) -> int:
    """Returns the number in the last line that matches, since the vocabulary spills runs too, before the
    counts do."""
    return int(re.findall(pattern.replace("#", r"([\d,]+)"), cost.output)[-1].replace(",", ""))


def summary(cost: Cost) -> str:
    patterns = (
        "read # tokens",
        "of # words",
        "kept # 2-grams",
        "# pairs of",
        "spilled # runs",
        "runs, # bytes",
    )
    tokens, words, bigrams, pairs, runs, spilled = (number(pattern, cost) for pattern in patterns)
    return (
        f"{tokens:,} tokens, {words:,} words, {bigrams:,} bigrams, {pairs:,} pairs; "
        f"{runs} runs of {spilled / 1e6:,.0f} MB in all, {spilled / tokens:.1f} bytes a token"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=os.path.abspath)
    parser.add_argument("output_dir", type=Path)
    parser.add_argument("--tokens", type=int, default=10**9, help="of the corpus that is grown")
    parser.add_argument("--memory_size", default="4", help="in gigabytes")
    parser.add_argument("--threads_num", default="2")
    given = parser.parse_args()
    given.output_dir.mkdir(parents=True)
    os.chdir(given.output_dir)
    resources = f"--memory_size {given.memory_size} --threads_num {given.threads_num}"

    run([*STEPS, "grow", given.corpus, "grown.txt", str(given.tokens)])
    os.sync()
    counting = (
        f"corpus2counts --corpus_file grown.txt --vocab_file vocab.n2v --counts_file counts.n2v {BI_BI}"
    )
    costs = {
        "Vocabulary": ngram2vec(f"{vocabulary_of('grown.txt')} {resources}"),
        "bi_bi counts": ngram2vec(f"{counting} {resources}"),
    }
    rows = [[name, f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}"] for name, cost in costs.items()]
    print(markdown(["Stage", "Seconds", "Peak MB"], rows))
    print(summary(sum(costs.values(), Cost(0, 0, ""))), flush=True)
    print(run([*STEPS, "check", "grown.txt", "vocab.n2v", "counts.n2v"]).output, flush=True)
    Path("grown.txt").unlink()
    shutil.rmtree("counts.n2v")

    ngram2vec(vocabulary_of(given.corpus))
    print(run([*STEPS, "ablate", given.corpus, "vocab.n2v", "1", given.threads_num]).output)
