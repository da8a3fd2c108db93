"""Times ngram2vec beside gensim, fastText and SciPy, and scores the vectors. It needs the `peers` extra,
an idle machine and 10 GB of disk.

Usage: benchmark.py CORPUS OUTPUT_DIR [WORKLOAD...] [options]

Options:
  --seeds=N        Our runs of each workload. [default: 3]
  --threads_num=N  For us and for the peers. [default: 2]
  --also=SET       One more run with this instruction set, such as avx2, where a workload trains vectors. It
                   has a seed of its own, and its scores enter the mean.
  --reuse_peers    Take the peers' figures from the last run in OUTPUT_DIR, for tuning.

All figures go to OUTPUT_DIR/results.json, from which benchmark_chart.py draws.
"""

import json
import os
import shlex
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

from benchmark_workloads import WORKLOADS, Workload
from docopt import docopt
from measuring import SIMILARITY_SETS, Cost, markdown, ngram2vec, run, scores

PEERS = str(Path(__file__).resolve().with_name("benchmark_peers.py"))
SCORE_MARGIN = VALUE_MARGIN = 0.01
Figures = dict[str, Any]


def stored(path: Path) -> dict[str, Figures]:
    return json.loads(path.read_text()) if path.exists() else {}


def store(path: Path, name: str, figures: Figures) -> None:
    path.write_text(json.dumps(stored(path) | {name: figures}, indent=1))


class Benchmark:
    def __init__(self, threads: str, seeds: int, also: str | None, reuse_peers: bool) -> None:
        self.threads, self.seeds, self.also = threads, seeds, also
        self.peers_file = Path(f"peers-{threads}-threads.json")
        self.peers = stored(self.peers_file) if reuse_peers else {}

    def ours(self, *commands: str, **variables: str) -> Cost:
        return ngram2vec(*(f"{command} --threads_num {self.threads}" for command in commands), **variables)

    def peer_run(self, arguments: str) -> Figures:
        if arguments not in self.peers:
            name, *settings = arguments.split()
            cost = run([PEERS, name, self.threads, *settings], OPENBLAS_NUM_THREADS=self.threads)
            vectors = "peer.bin" if name == "fasttext" else "peer.txt"
            found = {"seconds": cost.seconds, "megabytes": cost.megabytes, "scores": scores(vectors)}
            Path(vectors).unlink()
            printed = [json.loads(line) for line in cost.output.splitlines() if line.startswith("{")]
            self.peers[arguments] = found | (printed[0] if printed else {})
            store(self.peers_file, arguments, self.peers[arguments])
        return self.peers[arguments]

    def peer(self, work: Workload) -> Figures:
        if work.peer_runs:
            return min(map(self.peer_run, work.peer_runs), key=lambda found: found["seconds"])
        if work.yardstick:
            self.ours(work.yardstick)
        return {
            "seconds": work.peer_in_g * self.peer_run("gensim")["seconds"],
            "scores": scores(work.vectors) if work.yardstick else work.recorded_scores,
        }

    def our_run(self, work: Workload, seed: int, **variables: str) -> Cost:
        if work.vectors:
            shutil.rmtree("ours.n2v", ignore_errors=True)
        os.sync()  # so that no run pays for writing out the files of the one before
        last = work.timed[-1] + f" --seed {seed}" * bool(work.vectors)
        return self.ours(*work.timed[:-1], last, **variables)

    def measure(self, work: Workload) -> Figures:
        self.ours(*work.before)
        peer, costs, all_scores, value_error = self.peer(work), [], [], 0.0
        for seed in range(1, self.seeds + 1):
            costs.append(self.our_run(work, seed))
            all_scores.append(scores(work.vectors) if work.vectors else [])
            if "values" in peer:
                value_error = max(value_error, singular_value_error(peer["values"]))
        times = [cost.seconds for cost in costs]
        also = None
        if self.also and work.vectors:
            also = {"seconds": self.our_run(work, self.seeds + 1, NGRAM2VEC_SIMD=self.also).seconds}
            all_scores.append(scores(work.vectors))
        return {
            "title": work.title,
            "peer": {**peer, "name": work.peer, "scaled": not work.peer_runs},
            "target": work.target,
            "times": times,
            "ratio": peer["seconds"] / statistics.mean(times),
            "megabytes": max(cost.megabytes for cost in costs),
            "scores": [statistics.mean(column) for column in zip(*all_scores, strict=True)],
            "value_error": value_error,
            "also": also,
            "log": costs[0].output,
        }


def singular_value_error(expected: list[float]) -> float:
    script = "import numpy; print(numpy.load('ours.n2v/singular_values.npy').tolist())"
    found = json.loads(run(["-c", script]).output)
    return max(abs(ours / theirs - 1) for ours, theirs in zip(found, expected, strict=True))


def verdict(result: Figures) -> str:
    pairs = zip(result["scores"], result["peer"]["scores"], strict=True)
    if any(ours < theirs - SCORE_MARGIN for ours, theirs in pairs) or result["value_error"] > VALUE_MARGIN:
        return "missed on quality"
    return "met" if result["ratio"] >= result["target"] else "missed"


def row(result: Figures) -> list[str]:
    peer, times = result["peer"], result["times"]
    return [
        result["title"],
        f"{statistics.mean(times):.1f} ({min(times):.1f}–{max(times):.1f})",
        f"{result['also']['seconds']:.1f}" if result["also"] else "",
        f"{peer['name']} {'≈' * peer['scaled']}{peer['seconds']:.0f}",
        f"{result['ratio']:.1f}×",
        f"{result['target']}× {verdict(result)}",
        " / ".join(f"{side['megabytes']:,.0f}" for side in (result, peer) if "megabytes" in side),
        *(" ".join(f"{score:.3f}" for score in side["scores"]) for side in (result, peer)),
    ]


def main() -> None:
    given = docopt(__doc__)
    if unknown := set(given["WORKLOAD"]) - set(WORKLOADS):
        sys.exit(f"There is no workload {shlex.join(unknown)}; they are {', '.join(WORKLOADS)}.")
    corpus, folder = Path(given["CORPUS"]).resolve(), Path(given["OUTPUT_DIR"])
    link = folder / "corpus.txt"
    if not corpus.is_file() or corpus.suffix.lower() in (".gz", ".bz2", ".xz"):
        sys.exit(f"{given['CORPUS']}: the corpus must be a file of uncompressed text")
    if data_folder := os.environ.get("NGRAM2VEC_DATA"):
        os.environ["NGRAM2VEC_DATA"] = os.path.abspath(data_folder)
    ngram2vec(" ".join(["data", *SIMILARITY_SETS, "google", "msr"]))
    if link.resolve() != corpus:
        if folder.exists() and any(folder.iterdir()):
            sys.exit(f"{folder}: holds other files, or a run on another corpus; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        link.symlink_to(corpus)
    os.chdir(folder)

    benchmark = Benchmark(
        given["--threads_num"], int(given["--seeds"]), given["--also"], given["--reuse_peers"]
    )
    header = [
        "Workload",
        "Ours, s",
        f"With {given['--also'] or 'another set'}, s",
        "Peer, s",
        "Ratio",
        "Target",
    ]
    print(markdown([*header, "Peak MB, ours / peer's", "Our scores", "Peer's scores"], []), flush=True)
    for name in given["WORKLOAD"] or WORKLOADS:
        result = benchmark.measure(WORKLOADS[name])
        print(f"| {' | '.join(row(result))} |", flush=True)
        store(Path("results.json"), name, result)
    print("\nScores are similarity, Google and MSR. ≈ marks a recorded time, scaled by gensim's in this run.")


if __name__ == "__main__":
    main()
