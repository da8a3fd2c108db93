"""Times `clean` and WikiExtractor on one MediaWiki dump, by turns, and prints the median of each. It needs
idle cores, and a dump of 100 MB or more."""

import argparse
import shlex
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmark.measuring import Cost, markdown, ngram2vec, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path, help="the XML, which may be compressed with bzip2")
    parser.add_argument("wikiextractor", help="the path of WikiExtractor's command, in its own environment")
    parser.add_argument("--threads_num", type=int, default=2, help="and WikiExtractor's processes")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if not shutil.which(given.wikiextractor):
        parser.error(f"{given.wikiextractor} is not a command; `pip install wikiextractor` makes one")
    dump, threads = str(given.dump), str(given.threads_num)
    costs: dict[str, list[Cost]] = {"ngram2vec clean": [], "WikiExtractor": []}
    for _ in range(given.repeats):
        with tempfile.TemporaryDirectory() as folder:
            ours = ["--input_file", dump, "--output_file", f"{folder}/corpus.txt", "--threads_num", threads]
            theirs = ["--no-templates", "--quiet", "--processes", threads, "--output", folder, dump]
            costs["ngram2vec clean"].append(ngram2vec(f"clean {shlex.join(ours)}"))
            costs["WikiExtractor"].append(run(theirs, given.wikiextractor))
    seconds = {name: statistics.median(cost.seconds for cost in runs) for name, runs in costs.items()}
    rows = [
        [
            name,
            f"{seconds[name]:.1f}",
            f"{statistics.median(cost.cpu_seconds for cost in runs):.1f}",
            f"{max(cost.megabytes for cost in runs):,.0f}",
        ]
        for name, runs in costs.items()
    ]
    print(markdown(["Program", "Seconds", "CPU seconds", "Peak MB of one process"], rows))
    speedup = seconds["WikiExtractor"] / seconds["ngram2vec clean"]
    print(f"\nOn {given.dump.stat().st_size / 1e6:,.0f} MB, `clean` is {speedup:.1f} times as fast.")
