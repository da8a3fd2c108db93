"""The result of `compare`, and its two tables. The long one has a row for each score. The wide one is laid
out as in papers, with a row for each model and a column for each test."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import accumulate
from statistics import fmean, stdev
from typing import NamedTuple

from ngram2vec.errors import InputError
from ngram2vec.reports.table import Cell, Column, Table, Tabular

MIN_RUNS = 3  # that show how much a model varies between seeds
MIN_COVERAGE = 0.95  # a note names each test of whose items a smaller fraction was scored
MEASURES = {"spearman": "Spearman", "add": "3CosAdd", "mul": "3CosMul"}
HEADINGS = {
    "ws353": "WS353", "ws353_similarity": "Sim.", "ws353_relatedness": "Rel.", "bruni_men": "MEN",
    "radinsky_mturk": "MTurk", "luong_rare": "Rare", "sim999": "SimLex", "google": "Google",
    "semantic": "Sem.", "syntactic": "Syn.", "msr": "MSR",
}  # fmt: skip
# The published sets whose parts have names too.
PARTS = {
    "ws353": ["ws353_similarity", "ws353_relatedness"],
    "simverb": ["simverb_dev", "simverb_test"],
    "google": ["semantic", "syntactic"],
    "bats": ["bats_inflectional", "bats_derivational", "bats_encyclopedic", "bats_lexicographic"],
    "ca8_morphological": ["ca8_a", "ca8_ab", "ca8_prefix", "ca8_suffix"],
    "ca8_semantic": ["ca8_geography", "ca8_history", "ca8_nature", "ca8_people"],
}
AVERAGE = "Average"
CANDIDATES = {"all": "all words", "test": "only the words of the test"}


class Task(NamedTuple):
    """A test set and a measure, which together make one column of a wide table."""

    test: str
    measure: str

    @property
    def title(self) -> str:
        return HEADINGS.get(self.test, self.test)

    @property
    def heading(self) -> str:
        return self.title if self.measure == "spearman" else f"{self.title} {self.measure}"


PublishedScores = Mapping[tuple[str, Task], float]  # by the model's name and the task


@dataclass(frozen=True)
class Score:
    """The result of one model on one test. Of the test's `total` items, the model has vectors for `known`,
    and was scored on `seen`.

    `score` is the mean of the `runs`, and its interval is from `low` to `high`. `difference` ± `margin` is
    the score minus the baseline's. `p` is corrected for all comparisons, and `verdict` is better, worse or
    unclear. A figure is None where there are too few items or runs for it, and `no_verdict` then says which.
    """

    test: str
    measure: str
    model: str
    total: int
    known: int
    seen: int
    runs: list[float] = field(default_factory=list)
    score: float | None = None
    deviation: float | None = None
    low: float | None = None
    high: float | None = None
    difference: float | None = None
    margin: float | None = None
    p: float | None = None
    verdict: str | None = None
    sections: dict[str, float] = field(default_factory=dict)
    no_verdict: str | None = None

    @property
    def task(self) -> Task:
        return Task(self.test, self.measure)


@dataclass(frozen=True)
class Comparison(Tabular):
    """The result of `compare`, which prints as its table.

    `models` has each model's files, and `settings` the flags that those files record. `is_sweep` says that
    the same commands made all the models, and that the user did not name them. `baseline` is "first" or
    "best". `signature` records all that could change a score. `test_sources` has the path or the published
    name of each test, and `test_digests` a digest of its items. `table` is the layout that the user asked
    for.
    """

    scores: list[Score]
    models: dict[str, list[str]]
    significance: float
    signature: str
    baseline: str = "first"
    settings: dict[str, dict[str, str]] = field(default_factory=dict)
    is_sweep: bool = False
    test_sources: dict[str, str] = field(default_factory=dict)
    test_digests: dict[str, str] = field(default_factory=dict)
    table: Table | None = field(default=None, repr=False)

    @classmethod
    def joined(cls, groups: list["Comparison"]) -> "Comparison":
        """Returns one comparison with the scores and the models of all `groups`."""
        return replace(
            groups[0],
            scores=[score for group in groups for score in group.scores],
            models={name: paths for group in groups for name, paths in group.models.items()},
            significance=max(group.significance for group in groups),
            signature="; ".join(group.signature for group in groups),
            settings={name: settings for group in groups for name, settings in group.settings.items()},
        )

    @property
    def shares_items(self) -> bool:
        """Whether all models were scored on the same items and candidates, as without --own_items."""
        return "items:own" not in self.signature

    def tables(self) -> list[Table]:
        return [self.table or long_table(self)]

    def as_json(self) -> str:
        stored = {name: value for name, value in vars(self).items() if name != "table"}
        return json.dumps(stored, indent=1, allow_nan=False, default=asdict) + "\n"


def swept_settings(groups: list[Comparison]) -> list[str]:
    """Returns the training flags in which the models of the `groups` differ. The list is empty unless each
    group is a sweep, whose models the same commands made and the user did not name."""
    if not all(group.is_sweep for group in groups):
        return []
    recorded = [settings for group in groups for settings in group.settings.values()]
    flags = dict.fromkeys(flag for settings in recorded for flag in settings)
    return [flag for flag in flags if len({settings.get(flag) for settings in recorded}) > 1]


def long_table(comparison: Comparison) -> Table:
    """Returns a table with a row for each score. Only the first of a test's rows names the test."""
    swept = swept_settings([comparison])
    columns: list[str | Column] = ["test", "model", *swept, "known", "scored"]
    level = 100 * (1 - comparison.significance)
    columns += [Column("score", ".3f", missing="none"), Column(f"{level:g}% interval", ".3f")]
    if len(comparison.models) > 1:
        columns += [Column("difference", "+.3f"), Column("p", _p_value), "verdict"]
    first = next(iter(comparison.models))
    rows = [
        [
            f"{score.test} {MEASURES[score.measure]}" if score.model == first else "",
            score.model,
            *(comparison.settings[score.model].get(flag) for flag in swept),
            f"{score.known}/{score.total}",
            score.seen,
            Cell(score.score, score.deviation),
            None if score.low is None else Cell(score.low, upper=score.high),
            Cell(score.difference, score.margin),
            score.p,
            f"none: {score.no_verdict}" if score.no_verdict else score.verdict,
        ][: len(columns)]
        for score in comparison.scores
    ]
    starts = [index for index, row in enumerate(rows) if row[0]]
    return Table(columns, rows, notes=_long_notes(comparison), group_starts=starts)


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _long_notes(comparison: Comparison) -> list[str]:
    """Returns the lines under a long table, of which the last is the signature."""
    notes = [
        f"{name}: mean ± standard deviation of {len(paths)} runs."
        for name, paths in comparison.models.items()
        if len(paths) > 1
    ]
    notes += _rule_notes([comparison], list(dict.fromkeys(score.task for score in comparison.scores)))
    baseline = next(iter(comparison.models))
    n_tested = sum(score.p is not None for score in comparison.scores)
    corrected_for = f"{n_tested} comparison{'s' * (n_tested != 1)}"
    if comparison.baseline == "best":
        baseline = "the best model on each test"
        corrected_for = "all pairs of models"
    if n_tested:
        notes.append(
            f"Differences are from {baseline}. Their p-values are corrected for {corrected_for}; their "
            "margins are not."
        )
    if any(score.no_verdict == "too few runs" for score in comparison.scores):
        notes.append(
            f"A verdict needs {MIN_RUNS} runs of each model, with different seeds, since two runs of "
            "one method can differ as much as two methods. Only *.n2v files of PPMI or SVD on counts "
            "with --sub 0 need no more than one."
        )
    return [*notes, f"Signature: {comparison.signature}"]


def long_spreadsheet(comparison: Comparison) -> Table:
    """Returns a row for each score, with each figure in a column of its own and in full precision."""
    names = [one.name for one in fields(Score) if one.name not in ("runs", "sections", "no_verdict")]
    swept = swept_settings([comparison])
    rows = [
        [
            *(getattr(score, name) for name in names),
            len(score.runs),
            comparison.signature,
            score.no_verdict,
            *(comparison.settings[score.model].get(flag) for flag in swept),
        ]
        for score in comparison.scores
    ]
    return Table([*names, "runs", "signature", "no_verdict", *swept], rows, csv_format="")


def paper_number(value: float) -> str:
    """Returns a score as papers print it: with three decimals, and with no zero before the point."""
    return f"{value:z,.3f}".replace("0.", ".") if abs(value) < 1 else f"{value:,.3f}"


def _task_columns(tasks: list[Task]) -> list[Column]:
    """Returns a column for each task, which is a test set with a measure. An analogy test with both 3CosAdd
    and 3CosMul is a group of two columns. The other columns are grouped as similarities and analogies, if
    there are both."""
    measures = {task.measure for task in tasks}

    def headings(task: Task) -> tuple[str, str]:
        if task.measure != "spearman" and {"add", "mul"} <= measures:
            return task.title, task.measure.title()
        kind = "Similarity" if task.measure == "spearman" else "Analogy"
        return kind if len(measures) > 1 else "", task.title

    return [Column(task.heading, paper_number, *headings(task), missing="–") for task in tasks]


def wide_table(
    groups: list[Comparison], tasks: list[Task], published: PublishedScores, *, with_averages: bool = False
) -> Table:
    """Returns a table with a row for each model and a column for each task, which is a test set with a
    measure. Each of the `groups` is a block of rows with its own baseline and best scores. The first columns
    have the models' names and differing settings. `published` has another source's score by (model, task), to
    show in brackets. `with_averages` adds a column of means for each measure."""
    for task in tasks:
        _check_same_test(groups, task)
    swept = swept_settings(groups)
    averaged = _averaged_tasks(tasks, groups) if with_averages else {}
    columns: list[str | Column] = ["Model", *swept, *_task_columns(tasks)]
    columns += [Column(f"{AVERAGE} {one}", paper_number, AVERAGE, one, missing="–") for one in averaged]
    rows = []
    for group in groups:
        scores = {(score.model, score.task): score for score in group.scores}
        grid = [
            [_cell(scores.get((model, task)), published.get((model, task))) for task in tasks]
            + [_average([scores.get((model, task)) for task in members]) for members in averaged.values()]
            for model in group.models
        ]
        grid_by_row = zip(*map(_with_best_marked, zip(*grid, strict=True)), strict=True)
        for model, cells in zip(group.models, grid_by_row, strict=True):
            rows.append([model, *(group.settings[model].get(flag) for flag in swept), *cells])
    notes = _wide_notes(groups, tasks)
    if averaged:
        members = (f"{name} over {listed([one.title for one in own])}" for name, own in averaged.items())
        notes.append(f"Averages are of {'; '.join(members).rstrip('.')}.")
    starts = list(accumulate(len(group.models) for group in groups[:-1]))
    return Table(columns, rows, notes=notes, group_starts=starts, csv_format="", is_compact=True)


def without_names(wide: Table, groups: list[Comparison]) -> Table:
    """Returns the `wide` table of the models in `groups` without its column of file names, if the columns of
    training flags tell its rows apart."""
    n_settings = len(swept_settings(groups))
    if not n_settings or len({tuple(row[1 : 1 + n_settings]) for row in wide.rows}) < len(wide.rows):
        return wide
    return replace(wide, columns=wide.columns[1:], rows=[row[1:] for row in wide.rows])


def wide_spreadsheet(wide: Table) -> Table:
    """Returns the `wide` table of models by tests with two more columns: the number of each row's group, and
    the caption and notes."""
    notes = " ".join([wide.caption, *wide.notes]).strip()
    rows = [
        [*row, 1 + sum(index >= start for start in wide.group_starts), "" if index else notes]
        for index, row in enumerate(wide.rows)
    ]
    return replace(wide, columns=[*wide.columns, "Group", "Notes"], rows=rows)


def _cell(score: Score | None, published: float | None) -> Cell:
    if score is None:
        return Cell(None, published=published)
    return Cell(score.score, score.deviation, score.verdict, published)


def _with_best_marked(column: Sequence[Cell]) -> list[Cell]:
    """Marks the cells whose value is the highest as it is printed. Where all are equal, none is marked."""
    values = [float("-inf") if cell.value is None else round(cell.value, 3) for cell in column]
    best = max(values) if len(set(values)) > 1 else None
    return [replace(cell, is_best=value == best) for cell, value in zip(column, values, strict=True)]


def _averaged_tasks(tasks: list[Task], groups: list[Comparison]) -> dict[str, list[Task]]:
    """Returns the `tasks` (test set, measure) to average, by the name of their measure. The part of a test is
    left out where the whole test is there, so that no item counts twice. `groups` tell which published set
    each test's name stands for."""
    sources = {name: source.lower() for group in groups for name, source in group.test_sources.items()}
    parts = {part for task in tasks for part in PARTS.get(sources.get(task.test, task.test), [])}
    counted = [task for task in tasks if sources.get(task.test, task.test) not in parts]
    by_measure = {name: [one for one in counted if one.measure == key] for key, name in MEASURES.items()}
    return {name: members for name, members in by_measure.items() if members}


def _average(scores: list[Score | None]) -> Cell:
    """Returns the mean of one model's `scores` on several tests, with its deviation between training runs.
    The cell is empty if a score is missing, since such a mean could not be compared with the others."""
    known = [score for score in scores if score and score.score is not None]
    if len(known) < len(scores):
        return Cell(None)
    by_run = list(map(fmean, zip(*(score.runs for score in known), strict=False)))
    return Cell(fmean(score.score or 0 for score in known), stdev(by_run) if by_run[1:] else None)


def _check_same_test(groups: list[Comparison], task: Task) -> None:
    """Raises InputError if the `groups` scored different test sets under the name that `task` has. A result
    that stores no digests is checked only by the number of items."""
    sizes = {score.total for group in groups for score in group.scores if score.task == task}
    digests = {group.test_digests[task.test] for group in groups if task.test in group.test_digests}
    if len(sizes) > 1 or len(digests) > 1:
        raise InputError(
            f"the column {task.heading} would mix different test sets of that name; score the models again "
            "on the same file, or name the sets apart with --test_file NAME=PATH"
        )


def _common_rule(groups: list[Comparison], task: Task, flag: str) -> str:
    """Returns the value of the scoring `flag`, such as "case", with which the `groups` scored a `task` (test
    set, measure), or "" if none records it. Raises InputError if the groups differ."""
    scored = (group for group in groups if any(score.task == task for score in group.scores))
    values = [value for group in scored for value in re.findall(rf"\b{flag}:(\w+)", group.signature)]
    if flag == "candidates":  # Before 0.4 they were all words, and a signature had their number or "own".
        values = ["test" if value == "test" else "all" for value in values]
    if len(set(values)) > 1:
        raise InputError(
            f"the column {task.heading} would mix --{flag} {listed(list(dict.fromkeys(values)))}, whose "
            f"scores cannot be compared; score the models again with the same --{flag}"
        )
    return values[0] if values else ""


def _rule_notes(groups: list[Comparison], tasks: list[Task]) -> list[str]:
    """Returns sentences that name the protocol and the candidate words of each analogy test among the
    `tasks`. Raises InputError if the `groups` scored any task by different rules."""
    titles: dict[str, dict[str, None]] = {}
    for task in tasks:
        _common_rule(groups, task, "case")
        if task.measure != "spearman" and (protocol := _common_rule(groups, task, "protocol")):
            candidates = CANDIDATES.get(_common_rule(groups, task, "candidates"))
            titles.setdefault(f"{protocol}, with {candidates} as candidates", {})[task.title] = None
    notes = [f"Scores on {listed(list(own))} follow the protocol {rule}." for rule, own in titles.items()]
    on_analogies = (group for group in groups if any(score.measure != "spearman" for score in group.scores))
    if notes and any(
        group.shares_items and sum(map(len, group.models.values())) > 1 for group in on_analogies
    ):
        notes.append("A word is a candidate only if all models of its comparison know it.")
    return notes


def _wide_notes(groups: list[Comparison], tasks: list[Task]) -> list[str]:
    """Returns the notes under a table of the models in `groups` by the `tasks` (test set, measure). They say
    what the figures and the marks mean, and which test items were scored."""
    scores = [score for group in groups for score in group.scores if score.task in tasks]
    measures = {task.measure for task in tasks}
    figures = ["Spearman's correlations for similarities"] if "spearman" in measures else []
    if methods := [MEASURES[measure] for measure in ("add", "mul") if measure in measures]:
        figures.append(f"accuracies by {listed(methods)} for analogies")
    n_runs = sorted({len(paths) for group in groups for paths in group.models.values()})
    mean = f"as the mean ± standard deviation of {listed(n_runs, 'or')} runs"
    notes = [f"Scores are {' and '.join(figures)}, {'from one run' if n_runs == [1] else mean}."]
    notes += _rule_notes(groups, tasks)
    if any(score.p is not None for score in scores):
        within = " of its group" if groups[1:] else ""
        meanings = {
            "first": f"▲ and ▼ mark a score that differs from the first row{within}",
            "best": f"▼ marks a score that is worse than the best{within}",
        }
        marks = listed(sorted({meanings[group.baseline] for group in groups}), "or")
        level = max(group.significance for group in groups)
        notes.append(f"{marks} (p ≤ {level:g} after Holm's correction).")
    if any(score.no_verdict == "too few runs" for score in scores):
        notes.append(f"Significance is not tested for a model with a seed and fewer than {MIN_RUNS} runs.")
    shared = "all in their group know" if groups[1:] else "all of them know"
    rules = sorted({shared if group.shares_items else "each knows" for group in groups})
    coverage: dict[str, float] = {}
    for score in scores:
        coverage[score.task.title] = min(coverage.get(score.task.title, 1), score.seen / score.total)
    low = [f"{fraction:.0%} of {title}" for title, fraction in coverage.items() if fraction < MIN_COVERAGE]
    lowest = f": as little as {listed(low).rstrip('.')}" if low else ""
    return [*notes, f"Models are scored on the items that {', or in some groups that '.join(rules)}{lowest}."]


def listed(items: Sequence[object], conjunction: str = "and") -> str:
    """Returns the items as in a sentence: "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last
