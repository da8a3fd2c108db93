"""Measures the counting stages on a large corpus within a small memory budget. It needs 15 GB of disk."""

import argparse
import re
import shlex
import shutil
from pathlib import Path

from benchmark.measuring import Cost, markdown, ngram2vec, run

PARTS = str(Path(__file__).resolve().parent.with_name("benchmark_parts.py"))
BI_BI = "--cooccur ngram_ngram --input_order 2 --output_order 2 --overlap --win 2 --sub 0"


def count(corpus: Path, folder: Path, resources: str, with_ppmi: bool) -> dict[str, Cost]:
    source = f"--corpus_file {shlex.quote(str(corpus))}"
    vocab, counts, ppmi = (shlex.quote(str(folder / f"{name}.n2v")) for name in ("vocab", "counts", "ppmi"))
    commands = {
        "Vocabulary": f"corpus2vocab {source} --vocab_file {vocab} --feature ngram --min_count 10",
        "bi_bi counts": f"corpus2counts {source} --vocab_file {vocab} --counts_file {counts} {BI_BI}",
    } | ({"PPMI": f"counts2ppmi --counts_file {counts} --ppmi_file {ppmi}"} if with_ppmi else {})
    costs = {name: ngram2vec(f"{command} {resources}") for name, command in commands.items()}
    for name in ("counts", "ppmi"):
        shutil.rmtree(folder / f"{name}.n2v", ignore_errors=True)
    return costs


def number(pattern: str, costs: dict[str, Cost]) -> int:
    """From the last line that has it: the vocabulary spills runs too, before the counts do."""
    found = re.findall(pattern.replace("#", r"([\d,]+)"), "".join(cost.output for cost in costs.values()))
    return int(found[-1].replace(",", ""))


def summary(costs: dict[str, Cost]) -> str:
    patterns = "read # tokens", "# pairs of", "of # centres", "spilled # runs", "runs, # bytes"
    tokens, pairs, centres, runs, spilled = (number(pattern, costs) for pattern in patterns)
    return (
        f"{tokens:,} tokens, {centres:,} words and bigrams, {pairs:,} pairs; "
        f"{runs} runs of {spilled / 1e6:,.0f} MB in all, {spilled / tokens:.1f} bytes a token"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output_dir", type=Path)
    parser.add_argument("--tokens", type=int, default=160_000_000, help="of the corpus that is grown")
    parser.add_argument("--memory_size", default="1", help="in gigabytes")
    parser.add_argument("--threads_num", default="2")
    given = parser.parse_args()
    corpus, folder, tokens = given.corpus, given.output_dir, given.tokens
    folder.mkdir(parents=True)
    budget = [given.memory_size, given.threads_num]
    resources = "--memory_size {} --threads_num {}".format(*budget)

    measured = []
    for size in (tokens // 10, tokens):
        run([PARTS, "grow", str(corpus), str(folder / "grown.txt"), str(size)])
        measured.append(count(folder / "grown.txt", folder, resources, with_ppmi=True))
        print("Grown corpus:", summary(measured[-1]), flush=True)
    (folder / "grown.txt").unlink()
    tenth, whole = measured
    rows = []
    for name, small, large in zip(whole, tenth.values(), whole.values(), strict=True):
        times = (f"{figure:.1f}" for figure in (small.seconds, large.seconds, large.seconds / small.seconds))
        rows.append([name, *times, f"{small.megabytes:,.0f}", f"{large.megabytes:,.0f}"])
    print(markdown(["Stage", "A tenth, s", "All, s", "Ratio", "A tenth, peak MB", "All, peak MB"], rows))

    print(f"{corpus.name}:", summary(count(corpus, folder, resources, with_ppmi=False)), flush=True)
    print(run([PARTS, "ablate", str(corpus), str(folder / "vocab.n2v"), *budget]).output)
