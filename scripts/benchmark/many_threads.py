"""Runs each stage on 2 threads and on many, and prints its CPU time, its peak memory and its serial share.
It needs two idle cores. With more, the wall times show the scaling too."""

import argparse
from pathlib import Path

from benchmark import workloads
from benchmark.beside_peers import enter_folder
from benchmark.measuring import Cost, markdown, ngram2vec

ONE_EPOCH = workloads.SUBWORD.replace("--iter 3", "--iter 1")
STAGES = {
    "Words": workloads.WORDS,
    "Words and bigrams": workloads.BIGRAMS,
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


def serial_share(on_two: Cost) -> float:
    """The share of the work during which one of the two cores was idle. It takes in the interpreter's start
    and all waiting for the disk."""
    return min(1, max(0, (2 * on_two.seconds - on_two.cpu_seconds) / on_two.cpu_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output_dir", type=Path)
    parser.add_argument("--threads_num", type=int, default=64, help="the many")
    given = parser.parse_args()
    enter_folder(given.output_dir, given.corpus)
    rows = []
    for name, command in STAGES.items():
        few, many = (ngram2vec(f"{command} --threads_num {threads}") for threads in (2, given.threads_num))
        rows.append(
            [
                name,
                f"{few.seconds:.1f} / {many.seconds:.1f}",
                f"{few.cpu_seconds:.1f} / {many.cpu_seconds:.1f}",
                f"{many.cpu_seconds / few.cpu_seconds:.2f}×",
                f"{few.megabytes:,.0f} / {many.megabytes:,.0f}",
                f"{serial_share(few):.0%}",
            ]
        )
    print(markdown(["Stage", "Seconds", "CPU seconds", "CPU ratio", "Peak MB", "Serial share"], rows))
