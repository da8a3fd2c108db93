"""Times `embed` on a million lines of a text, and `search` over them."""

import argparse
import os
import statistics
from itertools import cycle, islice
from pathlib import Path

from benchmark.measuring import markdown, ngram2vec

N_LINES = 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "text", "folder"):
        parser.add_argument(name, type=Path)
    model, text, folder = (path.resolve() for path in vars(parser.parse_args()).values())
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    Path("model.n2v").unlink(missing_ok=True)
    Path("model.n2v").symlink_to(model)
    flags, rows = "--model_file model.n2v --corpus_file lines.txt --vector_file lines.npy", []
    for name, most_words in (("Whole lines", None), ("Their first ten words", 10)):
        with text.open("rb") as lines, open("lines.txt", "wb") as file:
            file.writelines(
                b" ".join(line.split()[:most_words]) + b"\n" for line in islice(cycle(lines), N_LINES)
            )
        embedded = [ngram2vec(f"embed {flags}") for _ in range(3)]
        searched = [ngram2vec(f"search {flags} --query 'how do volcanoes erupt'") for _ in range(5)]
        embedding, searching = (
            statistics.median(cost.seconds for cost in costs) for costs in (embedded, searched)
        )
        rows.append(
            [name, f"{N_LINES / embedding:,.0f}", f"{embedded[0].megabytes:,.0f}", f"{searching:.2f}"]
        )
    print(markdown(["Text", "`embed`, lines a second", "MB", "`search`, seconds"], rows))
