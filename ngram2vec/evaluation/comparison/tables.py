"""Writes a comparison as a table. In every format, the names of models and tests stay text."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

from ngram2vec.evaluation.comparison.scores import Score
from ngram2vec.evaluation.comparison.systems import FEWEST_RUNS
from ngram2vec.formats.spreadsheets import for_excel, in_columns
from ngram2vec.text.escaping import csv_cell, printable

MEASURES = {"spearman": "Spearman", "add": "3CosAdd", "mul": "3CosMul"}
TEX_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `models` has each model's files. `signature` records all that could change a
    score. Printing it gives the table."""

    scores: list[Score]
    models: dict[str, list[str]]
    significance: float
    signature: str

    def __str__(self) -> str:
        return "\n".join([in_columns(self.table()), "", *self.notes()])

    def table(self) -> list[list[str]]:
        """Returns the header, and a row for each score. A test is named in its first row."""
        header = ["test", "model", "known", "scored", "score", f"{100 * (1 - self.significance):g}% interval"]
        table, first = [[*header, "difference", "p", "verdict"]], next(iter(self.models))
        for score in self.scores:
            p = "" if score.p is None else "<0.001" if score.p < 0.001 else f"{score.p:.3f}"
            row = [
                f"{score.test} {MEASURES[score.measure]}" if score.model == first else "",
                score.model,
                f"{score.known}/{score.total}",
                str(score.seen),
                "none" if score.score is None else _with_spread(f"{score.score:.3f}", score.deviation),
                "" if score.low is None else f"{score.low:.3f} to {score.high:.3f}",
                "" if score.difference is None else _with_spread(f"{score.difference:+.3f}", score.margin),
            ]
            verdict = f"none: {score.no_verdict}" if score.no_verdict else score.verdict or ""
            table.append(list(map(printable, [*row, p, verdict])))
        return table if len(self.models) > 1 else [row[: len(header)] for row in table]

    def notes(self) -> list[str]:
        notes = [
            f"{name}: mean ± standard deviation of {len(paths)} runs."
            for name, paths in self.models.items()
            if len(paths) > 1
        ]
        if n_tested := sum(score.p is not None for score in self.scores):
            notes.append(
                f"Differences are from {next(iter(self.models))}. Their p-values are corrected for "
                f"{n_tested} comparisons; their margins are not."
            )
        if any(score.no_verdict == "too few runs" for score in self.scores):
            notes.append(
                f"A verdict needs {FEWEST_RUNS} runs of each model, with different seeds, since two runs of "
                "one method can differ as much as two methods. Only native files of PPMI or SVD on counts "
                "with --sub 0 need no more than one."
            )
        return list(map(printable, [*notes, f"Signature: {self.signature}"]))


def _with_spread(figure: str, spread: float | None) -> str:
    return figure if spread is None else f"{figure} ± {spread:.3f}"


def as_markdown(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        # An underscore between letters means nothing, and a dot or a colon could make a link.
        return re.sub(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=/)|(?<=www)\.", r"\\\g<0>", text)

    header, *rows = [list(map(escaped, row)) for row in comparison.table()]
    lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]]
    return "\n\n".join(["\n".join(lines), *map(escaped, comparison.notes())]) + "\n"


def as_tex(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        return "".join(TEX_ESCAPES.get(character, character) for character in text)

    table = comparison.table()
    lines = [f"\\begin{{tabular}}{{ll{'r' * (len(table[0]) - 2)}}}"]
    for row in table:
        if row[0]:
            lines.append("\\hline")
        lines.append(" & ".join(map(escaped, row)) + " \\\\")
    return "\n".join([*lines, "\\hline", "\\end{tabular}", *(f"% {note}" for note in comparison.notes()), ""])


def as_csv(comparison: Comparison) -> str:
    names = [field.name for field in fields(Score) if field.name not in ("runs", "sections", "no_verdict")]
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*names, "runs", "signature", "no_verdict"])
    for score in comparison.scores:
        writer.writerow(
            [
                *(csv_cell(getattr(score, name)) for name in names),
                len(score.runs),
                comparison.signature,
                score.no_verdict,
            ]
        )
    return for_excel(text.getvalue())


def as_json(comparison: Comparison) -> str:
    return json.dumps(asdict(comparison), indent=1, allow_nan=False) + "\n"


TABLE_FORMATS: dict[str, Callable[[Comparison], str]] = {
    ".md": as_markdown,
    ".csv": as_csv,
    ".json": as_json,
    ".tex": as_tex,
}
