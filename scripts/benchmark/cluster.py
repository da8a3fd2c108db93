"""Measures what stays on the command's own machine when `train` has a cluster. It needs the `dask` extra.

It starts a scheduler and two workers on this machine, and runs the stages of `train` one by one on each
corpus. Give it two or more of growing size; the last columns carry the growth between the last two forward.
"""

import argparse
import math
import re
import shlex
import shutil
from collections import defaultdict
from pathlib import Path

from distributed import Client

from benchmark.measuring import Cost, markdown, ngram2vec


def own_costs(corpus: Path, folder: Path, client: Client) -> tuple[int, dict[str, Cost]]:
    """Returns the number of tokens, and for each stage the cost to the process that runs it."""
    flags = ["--corpus_file", corpus, "--model_file", folder / "model.n2v", "--threads_num", 1]
    flags += ["--scheduler", client.scheduler.address, "--dry_run"]
    script = ngram2vec(shlex.join(["train", *map(str, flags)])).output
    (work := Path(shlex.split(re.findall(r"^mkdir .*", script, re.MULTILINE)[0])[-1])).mkdir()
    costs: dict[str, Cost] = defaultdict(lambda: Cost(0, 0, ""))
    for command in re.findall(r"^ngram2vec (.*)", script, re.MULTILINE):
        costs[command.split()[0]] += ngram2vec(command)
    shutil.rmtree(work)
    return int(re.findall(r"^# ([\d,]+) tokens", script, re.MULTILINE)[0].replace(",", "")), costs


def carried_forward(sizes: list[int], values: list[float], n_tokens: float) -> float:
    """Returns the value at that size by a power law, whose exponent is kept between 0 and 1."""
    exponent = math.log(values[-1] / values[-2]) / math.log(sizes[-1] / sizes[-2])
    return values[-1] * (n_tokens / sizes[-1]) ** min(max(exponent, 0), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_dir", type=Path, help="a new folder")
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--tokens", type=float, default=1e10, help="the size to estimate for")
    given = parser.parse_args()
    if len(given.corpora) < 2:
        parser.error("it needs two corpora")
    given.output_dir.mkdir(parents=True)
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        measured = [own_costs(corpus, given.output_dir, client) for corpus in given.corpora]
    sizes, rows = [n_tokens for n_tokens, _ in measured], []
    for stage in [stage for stage in measured[-1][1] if stage in measured[-2][1]]:
        seconds = [costs[stage].cpu_seconds for _, costs in measured]
        megabytes = [costs[stage].megabytes for _, costs in measured]
        hours = carried_forward(sizes, seconds, given.tokens) / 3600
        rows.append([stage, *(f"{s:.1f} s, {mb:,.0f} MB" for s, mb in zip(seconds, megabytes, strict=True))])
        rows[-1] += [f"{hours:.2f}", f"{carried_forward(sizes, megabytes, given.tokens) / 1000:.1f}"]
    print(markdown(["Stage", *(f"{size:,} tokens" for size in sizes), "Core-hours", "GB"], rows))
