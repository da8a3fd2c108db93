"""Prints results as a Markdown table, beside the published figures that the *.tsv files here hold.

Usage: tables.py PAPER NAME HOW_IT_WAS_MADE RESULT...
"""

import csv
import json
import re
import sys
from pathlib import Path
from typing import Any

HEADINGS = {
    "ws353": "WS353",
    "ws353_similarity": "Sim.",
    "ws353_relatedness": "Rel.",
    "bruni_men": "MEN",
    "radinsky_mturk": "MTurk",
    "luong_rare": "Rare",
    "sim999": "SimLex",
    "google": "Google",
    "semantic": "Sem.",
    "syntactic": "Syn.",
    "msr": "MSR",
}
MARKS = {"better": " ▲", "worse": " ▼"}
Table = list[list[str]]


def published(name: str) -> dict[str, dict[str, str]]:
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file, delimiter="\t")}


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def short(figure: float, sign: str = "") -> str:
    return f"{figure:{sign}.3f}".replace("0.", ".")


def column_of(score: dict[str, Any]) -> str:
    return score["test"] if score["measure"] == "spearman" else f"{score['test']}:{score['measure']}"


def heading(column: str) -> str:
    test, _, measure = column.partition(":")
    return f"{HEADINGS[test]} {measure}".strip()


def scores_table(paper: str, paths: list[Path], as_differences: bool) -> Table:
    papers, table = published(f"{paper}_scores"), []
    for comparison in map(load, paths):
        scores = {(score["model"], column_of(score)): score for score in comparison["scores"]}
        first, *others = comparison["models"]
        columns = [column for column in next(iter(papers.values())) if (first, column) in scores]
        table = table or [["Row", *map(heading, columns)]]
        for model in others if as_differences else [first, *others]:
            cells = [f"{model} − {first}" if as_differences else model]
            for column in columns:
                score, theirs = scores[model, column], papers.get(model, {}).get(column)
                figure = score["difference" if as_differences else "score"]
                ours = "none" if figure is None else short(figure, "+" * as_differences)
                if as_differences:
                    theirs = theirs and short(float(theirs) - float(papers[first][column]), "+")
                elif score["deviation"] is not None:
                    ours += f"±{short(score['deviation'])}"
                cells.append(ours + MARKS.get(score.get("verdict"), "") + (f" ({theirs})" if theirs else ""))
            table.append(cells)
        if not as_differences:
            scored = (f"{scores[first, column]['seen']:,}" for column in columns)
            table.append(["*items scored*", *scored])
    return table


def pairs_table(paths: list[Path]) -> Table:
    papers = published("zhao_pairs")
    table = [["Row", "Pairs, millions", "Times uni_uni's", "Cells, millions"]]
    for path in paths:
        row = path.name.removeprefix("counts-").partition("-sub")[0]
        statistics = load(path / "meta.json")["statistics"]
        pairs, theirs = statistics["pairs"], float(papers.get(row, {}).get("billions", "nan"))
        if row.endswith("uni_uni"):
            words, their_words = pairs, theirs
        ratios = f"{pairs / words:.1f} ({theirs / their_words:.1f})"
        table.append(
            [row, f"{pairs / 1e6:,.2f} ({theirs * 1000:,.0f})", ratios, f"{statistics['cells'] / 1e6:,.2f}"]
        )
    return table


def neighbours_table(path: Path) -> Table:
    papers, table = published("zhao_neighbours"), [["Target", "Nearest words", "Nearest bigrams"]]
    for found in map(json.loads, path.read_bytes().splitlines()):
        cells = [found["query"]]
        for kind, theirs in (("words", "word"), ("ngrams", "bigram")):
            ours = ", ".join(f"{escaped(token)} {short(cosine)}" for token, cosine in found[kind])
            cells.append(f"{ours or '*missing*'} ({papers[found['query']][theirs]})")
        table.append(cells)
    return table


def escaped(token: str) -> str:
    return re.sub(r"[!-&(-,/:-@[-`{-~]", r"\\\g<0>", "".join(filter(str.isprintable, token)))


def main(paper: str, name: str, how_it_was_made: str, *results: str) -> None:
    paths, note = list(map(Path, results)), f"{how_it_was_made} The paper's figures are in brackets."
    if (paper, name) == ("zhao", "table1"):
        table = pairs_table(paths)
    elif name == "table7":
        table = neighbours_table(paths[0])
    else:
        table = scores_table(paper, paths, as_differences=name == "contrasts")
        baseline = "" if name == "contrasts" else " from a group's first row"
        note += (
            f" ▲ and ▼ mark a significant difference{baseline}. A method that depends on its seed gets no "
            "mark"
            " with fewer than three runs; SEEDS sets their number."
        )
        if paper == "gupta":
            note += " As in the paper, the Sent2Vec rows also differ in their thresholds of subsampling."
    lines = [f"| {' | '.join(row)} |" for row in [table[0], ["---"] * len(table[0]), *table[1:]]]
    title = name.replace("table", "table ").capitalize()
    sys.stdout.buffer.write("\n".join([f"### {title}", "", *lines, "", note, "", ""]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
