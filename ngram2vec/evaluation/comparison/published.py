"""Reads scores from files: the results that `compare` stored, and another source's, such as a paper's."""

import json
import logging
import math
import re
from itertools import product
from pathlib import Path

from ngram2vec.core.parallel.workspace import Workspace
from ngram2vec.errors import InputError, short_repr
from ngram2vec.evaluation.sheets import TestFile
from ngram2vec.reports.comparison import MEASURES, Comparison, PublishedScores, Score, Task
from ngram2vec.text.decoding import read_lines

log = logging.getLogger(__name__)

LAYOUT = "model, score, score, ..."
MISSING = ("", "-", "–", "—", "na", "n/a", "none")
TITLES = {"ws353": "WordSim-353", "sim999": "SimLex-999", "luong_rare": "Rare Words"}
MARKDOWN_RULE = re.compile(r"[-:|\s]*\|[-:|\s]*")
MARKS = " *†‡"  # of bold type and of footnotes
Figures = dict[tuple[str, str], float]  # by the model's name in lower case, and the key of the heading


def read_comparison(path: Path, workspace: Workspace) -> Comparison:
    """Returns the result that `compare` stored as JSON."""
    try:
        stored = json.loads("\n".join(read_lines(path, workspace)))
        models = {name: list(paths) for name, paths in stored["models"].items()}
        comparison = Comparison(
            [Score(**score) for score in stored["scores"]],
            models,
            float(stored["significance"]),
            str(stored["signature"]),
            str(stored.get("baseline", "first")),
            {
                name: {flag: str(value) for flag, value in stored.get("settings", {}).get(name, {}).items()}
                for name in models
            },
            bool(stored.get("is_sweep")),
            {name: str(source) for name, source in stored.get("test_sources", {}).items()},
            {name: str(digest) for name, digest in stored.get("test_digests", {}).items()},
        )
        are_well_formed = all(map(_is_well_formed, comparison.scores))
        if comparison.scores and models and are_well_formed and comparison.baseline in ("first", "best"):
            return comparison
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise InputError(f"{path}: is not a result that `compare` wrote, or is damaged")


def _is_well_formed(score: Score) -> bool:
    """Returns whether a stored score has the types and the ranges that a table relies on."""
    texts = (score.test, score.model, score.verdict or "")
    figures = [*score.runs, *(one for one in (score.score, score.deviation) if one is not None)]
    return (
        all(isinstance(text, str) for text in texts)
        and all(isinstance(figure, float) and math.isfinite(figure) for figure in figures)
        and score.total > 0
        and score.seen >= 0
        and score.measure in MEASURES
    )


def match_published(figures: Figures, groups: list[Comparison], tasks: list[Task]) -> PublishedScores:
    """Returns the published score of each (model, task), for the models in `groups`, and warns of models and
    `tasks` that have none. A task is a test set with a measure. `figures` has the published scores by (model
    in lower case, letters and digits of the column's heading). A heading names a test as --test_file or our
    own table does, with add or mul after an analogy."""
    models = [model for group in groups for model in group.models]
    matched: dict[tuple[str, Task], float] = {}
    for model, task in product(models, tasks):
        suffix = "" if task.measure == "spearman" else task.measure
        names = [task.title, task.test, TITLES.get(task.test, task.test)]
        keys = [(model.lower(), _key(name + suffix)) for name in names]
        if found := [figures[key] for key in keys if key in figures]:
            matched[model, task] = found[0]
    lacking = [model for model in models if not any((model, task) in matched for task in tasks)]
    lacking += [task.heading for task in tasks if not any((model, task) in matched for model in models)]
    if lacking:
        log.warning(
            "the published table has no score under the name of %s", ", ".join(map(short_repr, lacking))
        )
    return matched


def read_published(path: Path, workspace: Workspace) -> Figures:
    """Reads a table that has a row for each model and a column for each test. Returns its scores by (model's
    name, letters and digits of the heading), both in lower case."""
    file = TestFile(path, workspace)
    if any(MARKDOWN_RULE.fullmatch(line.strip()) for line in file.lines):
        file.lines = [f"{_as_tab_separated(line)}\n" for line in file.lines]
    sheet = file.sheet(2, _has_figures, LAYOUT)
    figures: Figures = {}
    for row in sheet.rows:
        where, (model, *cells) = f"{path}, line {row.number}", row.cells
        if len(row.cells) > len(sheet.header):
            raise InputError(f"{where}: needs a header above it, with a heading for each of its cells")
        for name, text in zip(sheet.header[1:], cells, strict=False):
            if text.lower() in MISSING:
                continue
            if not -1 <= (figure := _figure(text, is_percentage="%" in name)) <= 1:
                raise InputError(
                    f"{where}: {short_repr(text)} is not a score from -1 to 1, or a percentage with %"
                )
            if figures.setdefault((model.lower(), _key(name)), figure) != figure:
                raise InputError(f"{where}: gives {short_repr(model)} a second score on {short_repr(name)}")
    return figures


def _as_tab_separated(row: str) -> str:
    """Returns the plain cells of a Markdown table's row, with tabs between them. Other lines have none."""
    if "|" not in row or MARKDOWN_RULE.fullmatch(row.strip()):
        return ""
    cells = re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))
    return "\t".join(re.sub(r"\\(\W|_)", r"\1", cell.strip(MARKS)) for cell in cells)


def _key(name: str) -> str:
    """Returns a heading's letters and digits in lower case, so that "Google: mul" matches "google mul"."""
    return "".join(filter(str.isalnum, name.lower()))


def _figure(text: str, *, is_percentage: bool = False) -> float:
    """Returns a cell's number without any ± deviation after it, or NaN. The number is divided by 100 if it
    ends in % or the column `is_percentage`."""
    number = text.partition("±")[0].strip(MARKS).replace(",", ".").replace("−", "-")
    try:
        return float(number.removesuffix("%")) / (100 if is_percentage or number.endswith("%") else 1)
    except ValueError:
        return math.nan


def _has_figures(cells: list[str]) -> bool:
    """Returns whether a row has a number after its first cell, and so is no header."""
    return any(math.isfinite(_figure(cell)) for cell in cells[1:])
