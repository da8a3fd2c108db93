"""Runs each stage on more and more threads, and prints its times and its peak memory. It needs as many idle
cores as threads. With fewer, only the CPU time and the memory mean anything."""

import argparse
from pathlib import Path

from benchmark import workloads
from benchmark.beside_peers import enter_folder
from benchmark.measuring import markdown, ngram2vec

ONE_EPOCH = workloads.SUBWORD.replace("--iter 3", "--iter 1")
STAGES = {
    "Vocabulary of words": workloads.WORDS,
    "Vocabulary with bigrams": workloads.BIGRAMS,
    "uni_bi counts": workloads.BIGRAM_COUNTS,
    "Word counts": workloads.WORD_COUNTS,
    "PPMI": workloads.WORD_PPMI,
    "SVD": workloads.WORKLOADS["svd"].timed[0],
    "SGNS, one epoch": workloads.QUICK_SGNS,
    "GloVe, two epochs": workloads.GLOVE.replace("--iter 10", "--iter 2"),
    "CBOW, one epoch": f"corpus2cbow {ONE_EPOCH} --lr 0.05 --win 10",
    "Skip-gram, one epoch": f"corpus2skipgram {ONE_EPOCH} --lr 0.05",
    "Sent2Vec, one epoch": f"corpus2sent2vec {ONE_EPOCH} --lr 0.2",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output_dir", type=Path)
    parser.add_argument(
        "--threads_num", type=int, nargs="+", default=[1, 2, 4, 8, 16], help="the numbers of threads to try"
    )
    given = parser.parse_args()
    enter_folder(given.output_dir, given.corpus)
    rows = []
    for name, command in STAGES.items():
        costs = [ngram2vec(f"{command} --threads_num {threads}") for threads in given.threads_num]
        first, last = costs[0], costs[-1]
        rows.append(
            [
                name,
                *(f"{cost.seconds:.1f}" for cost in costs),
                f"{first.seconds / last.seconds:.1f}×",
                f"{last.cpu_seconds / first.cpu_seconds:.1f}×",
                f"{first.megabytes:,.0f} / {last.megabytes:,.0f}",
            ]
        )
    seconds = [f"Seconds on {threads}" for threads in given.threads_num]
    ends = f"{given.threads_num[0]} / {given.threads_num[-1]} threads"
    print(markdown(["Stage", *seconds, "Speed-up", "Growth of CPU time", f"Peak MB, {ends}"], rows))
