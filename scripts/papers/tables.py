"""Writes a table of Zhao et al. or Gupta et al. with that paper's rows and columns, from the results that the
reproduce scripts stored. The published figures stand in brackets, and a picture plots ours against them."""

import argparse
import csv
import json
import math
import re
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ngram2vec.core.files.folders import read_meta
from ngram2vec.core.parallel.workspace import Workspace
from ngram2vec.evaluation.comparison.published import match_published, read_comparison, read_published
from ngram2vec.evaluation.comparison.systems import recorded_settings
from ngram2vec.reports.comparison import Task, listed, paper_number, wide_spreadsheet, wide_table
from ngram2vec.reports.comparison_page import against_published
from ngram2vec.reports.table import Cell, Column, Table

# Each paper's columns in its order, with the upper and the lower heading of each.
COLUMNS = {
    "zhao": {
        Task("google", "add"): ("Google Add", "Tot."),
        Task("semantic", "add"): ("Google Add", "Sem."),
        Task("syntactic", "add"): ("Google Add", "Syn."),
        Task("google", "mul"): ("Google Mul", "Tot."),
        Task("semantic", "mul"): ("Google Mul", "Sem."),
        Task("syntactic", "mul"): ("Google Mul", "Syn."),
        Task("msr", "add"): ("MSR", "Add"),
        Task("msr", "mul"): ("MSR", "Mul"),
        Task("ws353_similarity", "spearman"): ("", "Sim."),
        Task("ws353_relatedness", "spearman"): ("", "Rel."),
        Task("bruni_men", "spearman"): ("", "Bruni"),
        Task("radinsky_mturk", "spearman"): ("", "Radinsky"),
        Task("luong_rare", "spearman"): ("", "Luong"),
        Task("sim999", "spearman"): ("", "Hill"),
    },
    "gupta": {
        Task("ws353", "spearman"): ("WS 353", "All"),
        Task("ws353_relatedness", "spearman"): ("WS 353", "Rel."),
        Task("ws353_similarity", "spearman"): ("WS 353", "Sim."),
        Task("sim999", "spearman"): ("", "SimLex-999"),
        Task("bruni_men", "spearman"): ("", "MEN"),
        Task("luong_rare", "spearman"): ("", "Rare Words"),
        Task("radinsky_mturk", "spearman"): ("", "MTurk"),
        Task("syntactic", "mul"): ("Google", "Syn."),
        Task("semantic", "mul"): ("Google", "Sem."),
        Task("msr", "mul"): ("", "MSR"),
    },
}
# Each paper's names for the tests that `compare` calls otherwise in its notes.
TEST_NAMES = {
    "zhao": {"MEN": "Bruni", "MTurk": "Radinsky", "Rare": "Luong", "SimLex": "Hill"},
    "gupta": {"WS353": "WS 353", "Rare": "Rare Words", "SimLex": "SimLex-999"},
}
GUPTA_ROWS = {
    "cbow-char": "CBOW-char",
    "cbow-char-bi": "CBOW-char + bi.",
    "cbow-char-tri": "CBOW-char + bi. + tri.",
    "sent2vec-uni": "Sent2Vec uni.",
    "sent2vec-bi": "Sent2Vec uni. + bi.",
    "sent2vec-tri": "Sent2Vec uni. + bi. + tri.",
    "cbow": "CBOW",
    "skipgram-char": "Skip-gram-char",
    "skipgram": "Skip-gram",
    "glove": "GloVe",
    "ngram2vec-bi_bi": "Ngram2vec bi-bi",
}
# The flags that a note states, for the rows that have them. The stored results have all the others.
SETTINGS = {
    "size": "dimensions",
    "min_count": "minimum count",
    "sub": "subsampling",
    "iter": "epochs",
    "lr": "learning rate",
    "x_max": "x_max",
    "cds": "cds",
    "neg": "neg",
    "eig": "eig",
}


def published_rows(name: str) -> dict[str, dict[str, str]]:
    """Returns the rows of a TSV file beside this script, by their first cell."""
    with Path(__file__).with_name(f"{name}.tsv").open(encoding="utf-8") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file, delimiter="\t")}


def paper_columns(paper: str, tasks: list[Task]) -> list[Column]:
    headings = (COLUMNS[paper][task] for task in tasks)
    return [Column(" ".join(pair).strip(), paper_number, *pair, missing="–") for pair in headings]


def setting_text(flag: str, settings: dict[str, str]) -> str:
    """Returns the value that `flag` has in one row's `settings`, without an exponent. The epochs of a row
    that stops early are given as in "7.2 of 9"."""
    value = settings[flag]
    if flag == "iter" and (stop_at := float(settings.get("stop_at", 1))) < 1:
        return f"{stop_at * int(value):g} of {value}"
    return format(Decimal(value), "f") if re.fullmatch(r"[\d.]+e-\d+", value) else value


def settings_notes(settings: dict[str, dict[str, str]]) -> list[str]:
    """Returns a sentence on the settings, which are by the row's name, or none if no row records any."""
    statements = []
    for flag, meaning in SETTINGS.items():
        rows_by_value: dict[str, list[str]] = {}
        for row, own in settings.items():
            if flag in own:
                rows_by_value.setdefault(setting_text(flag, own), []).append(row)
        if rows_by_value:
            usual, *others = sorted(rows_by_value, key=lambda value: -len(rows_by_value[value]))
            exceptions = "; ".join(f"{value} for {listed(rows_by_value[value])}" for value in others)
            statements.append(f"{meaning} {usual}" + (f" ({exceptions})" if others else ""))
    return [f"Settings: {', '.join(statements)}."] if statements else []


def row_names(paper: str, model: str) -> dict[str, str]:
    """Returns the paper's names for a row such as cbow-char-bi or sgns-win2-uni_bi-apart, by heading."""
    if paper == "gupta":
        return {"Model": GUPTA_ROWS[model]}
    _, window, kind, *apart = model.split("-")
    overlap = "" if kind == "uni_uni" else "no" if apart else "yes"
    return {"Win": window.removeprefix("win"), "Overlap": overlap, "Type": kind}


def scores_table(paper: str, result_files: list[Path]) -> Table:
    """Returns a table with a group of rows for each result of `compare`."""
    with Workspace() as workspace:
        groups = [read_comparison(path, workspace) for path in result_files]
        figures = read_published(Path(__file__).with_name(f"{paper}_scores.tsv"), workspace)
    scored = {score.task for group in groups for score in group.scores}
    tasks = [task for task in COLUMNS[paper] if task in scored]
    table = wide_table(groups, tasks, match_published(figures, groups, tasks))
    names = [row_names(paper, model) for model, *_ in table.rows]
    headings = list(names[0])
    if paper == "zhao" and not any(own["Overlap"] == "no" for own in names):
        headings.remove("Overlap")
    settings = {
        GUPTA_ROWS.get(model, model): own for group in groups for model, own in group.settings.items()
    }
    theirs = TEST_NAMES[paper]
    notes = [re.sub("|".join(theirs), lambda name: theirs[name[0]], note) for note in table.notes]
    return replace(
        table,
        columns=[*headings, *paper_columns(paper, tasks)],
        rows=[[*map(own.get, headings), *row[1:]] for own, row in zip(names, table.rows, strict=True)],
        notes=[*settings_notes(settings), *notes],
    )


def pairs_tables(counts_files: list[Path]) -> tuple[Table, Table]:
    """Returns Table 1 of Zhao et al., and for its plot the numbers of pairs relative to uni_uni's."""
    published = published_rows("zhao_pairs")
    rows, relative_rows, starts = [], [], []
    firsts: dict[str, tuple[float, float]] = {}
    for path in counts_files:
        _, window, kind, _ = path.name.split("-", 3)
        ours = read_meta(path)["statistics"]["pairs"] / 1e6
        theirs = 1000 * float(published.get(f"{window}-{kind}", {}).get("billions", "nan"))
        if window not in firsts:
            firsts[window] = ours, theirs
            starts.append(len(rows))
        our_first, their_first = firsts[window]
        rows.append(
            [
                window.removeprefix("win"),
                kind,
                Cell(ours, published=None if math.isnan(theirs) else f"{theirs:,.0f}"),
            ]
        )
        relative_rows.append([f"{window} {kind}", Cell(ours / our_first, published=theirs / their_first)])
    notes = settings_notes({path.name: recorded_settings([path]) for path in counts_files})
    columns = ["Win", "Type", Column("Pairs in millions", ",.1f")]
    return Table(columns, rows, notes=notes, group_starts=starts), Table(
        ["Pairs", "Relative number"], relative_rows
    )


def neighbours_tables(result_file: Path, model_file: Path) -> tuple[Table, Table]:
    """Returns Table 7 of Zhao et al., and for its plot the cosines of the nearest neighbours."""
    published = published_rows("zhao_neighbours")
    rows, cosine_rows, starts = [], [], {}
    for found in map(json.loads, result_file.read_bytes().splitlines()):
        target, texts, cosines = published[found["query"]], [], []
        for neighbours, theirs in ((found["words"], target["word"]), (found["ngrams"], target["bigram"])):
            ours = ", ".join(f"{token} {paper_number(cosine)}" for token, cosine in neighbours)
            texts.append(Cell(ours or "not in the vocabulary", published=theirs))
            cosines.append(
                Cell(neighbours[0][1] if neighbours else None, published=float(theirs.split()[-1]))
            )
        is_first = starts.setdefault(target["pattern"], len(rows)) == len(rows)
        rows.append([target["pattern"] if is_first else "", found["query"], *texts])
        cosine_rows.append([found["query"], *cosines])
    notes = [*settings_notes({"": recorded_settings([model_file])}), "Each neighbour has its cosine."]
    table = Table(
        ["Pattern", "Target", "Word", "Bigram"],
        rows,
        notes=notes,
        group_starts=starts.values(),
        is_compact=True,
    )
    return table, Table(["Target", "Nearest word's cosine", "Nearest bigram's cosine"], cosine_rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", choices=COLUMNS)
    parser.add_argument("table", help="such as table2")
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--caption", required=True)
    parser.add_argument("--output_file", type=Path, action="append", required=True)
    given = parser.parse_args()
    match given.paper, given.table:
        case "zhao", "table1":
            table, plotted = pairs_tables(given.results)
        case "zhao", "table7":
            table, plotted = neighbours_tables(*given.results)
        case _:
            table = plotted = scores_table(given.paper, given.results)
    table = replace(table, caption=given.caption)
    for path in given.output_file:
        if path.suffix == ".svg":
            path.write_bytes(against_published(plotted).render(".svg"))
        elif path.suffix == ".tex":
            # The two papers' tables may share a document, so the label names the paper.
            path.write_text(table.as_tex(f"{given.paper}-{given.table}"), "utf-8")
        else:
            written = wide_spreadsheet(table) if path.suffix == ".csv" else table
            path.write_text(written.render(path), "utf-8")


if __name__ == "__main__":
    main()
