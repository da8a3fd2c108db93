"""Scores several models on the same items, with intervals and significance tests."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import compress
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec import __version__
from ngram2vec.core.files.folders import read_meta
from ngram2vec.core.files.provenance import digest, fingerprint, learning_curve
from ngram2vec.core.options import shared
from ngram2vec.core.options.command import command, takes_names
from ngram2vec.core.options.flags import Locations, Needs, Option, Read, WrittenMany, paths_in, texts_in
from ngram2vec.core.options.job import Job
from ngram2vec.core.parallel.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.analogy import epsilon_for
from ngram2vec.evaluation.comparison.published import match_published, read_comparison, read_published
from ngram2vec.evaluation.comparison.scores import ScoringFlags, compare_models
from ngram2vec.evaluation.comparison.systems import System, recorded_settings, runs_by_model
from ngram2vec.evaluation.neighbour_map import check_fits_a_map, neighbour_map
from ngram2vec.evaluation.testsets import (
    SimilaritySet,
    TestSet,
    named_test_sets,
    read_test_set,
    sources_by_name,
    split_name,
)
from ngram2vec.formats.models import read_dense, read_vectors
from ngram2vec.reports.comparison import (
    Comparison,
    long_spreadsheet,
    long_table,
    wide_spreadsheet,
    wide_table,
    without_names,
)
from ngram2vec.reports.comparison_page import against_published, comparison_page
from ngram2vec.reports.escaping import for_html
from ngram2vec.reports.figures import PICTURES
from ngram2vec.reports.table import SPREADSHEET_SUFFIXES, TABLE_SUFFIXES
from ngram2vec.vectors.neighbours import Neighbours

log = logging.getLogger(__name__)

PAPERS_SETS = [
    "ws353", "ws353_similarity", "ws353_relatedness", "bruni_men", "radinsky_mturk", "luong_rare", "sim999",
    "google", "semantic", "syntactic", "msr",
]  # fmt: skip
Tests = list[tuple[str, TestSet]]  # with their names
DEFAULT_CAPTION = "Scores of the models."
WITH_PAGE = Needs("an --output_file that ends in .html, made from vectors", lambda flags: flags.has_page)
WITH_WIDE = Needs("--layout wide", lambda flags: flags.is_wide)


@dataclass(frozen=True, kw_only=True)
class CompareFlags(ScoringFlags, shared.ResourceFlags):
    vectors: Annotated[
        Locations,
        shared.VECTORS.with_help(
            "The files of vectors to score, each as PATH or NAME=PATH. In their place, the *.json results of "
            "earlier runs are joined in one table."
        ),
    ] = ()
    test_file: Annotated[Locations, shared.TEST_FILE] = ()
    output_file: Annotated[
        WrittenMany,
        Option(
            "The table to write, as *.md, *.csv, *.tsv, *.json or *.tex, or as an *.html page with plots. "
            "With --published_file, a *.svg, *.png or *.pdf plots your scores against the published ones. "
            "It may be repeated."
        ),
    ] = ()
    layout: Annotated[
        str | None,
        Option(
            "The table's shape. A long table has a row for each score, with its interval and p-value. A wide "
            "one has a row for each model and a column for each test, as in a paper. The default is long "
            "for vectors, and wide for *.json results.",
            choices=("long", "wide"),
        ),
    ] = None
    measure: Annotated[
        str,
        Option(
            "Which accuracy on analogies a wide table shows: that of 3CosAdd, of 3CosMul, or both.",
            choices=("add", "mul", "both"),
        ),
        WITH_WIDE,
    ] = "both"
    average: Annotated[
        bool,
        Option(
            "Add each model's mean scores to a wide table: one of the correlations, and one for each measure "
            "of the analogies."
        ),
        WITH_WIDE,
    ] = False
    caption: Annotated[str | None, Option("The table's caption, as plain text.")] = None
    published_file: Annotated[
        Read | None,
        Option(
            "A table of another source's scores, with a row for each model and a column for each test. A "
            "wide table shows them in brackets beside yours."
        ),
        WITH_WIDE,
    ] = None
    query: Annotated[
        str | Sequence[str],
        Option("A word or a phrase whose neighbours the HTML page draws on a map. It may be repeated."),
        WITH_PAGE,
    ] = ()
    top_num: Annotated[int, shared.TOP_NUM, WITH_PAGE] = 5
    compose: Annotated[bool, shared.COMPOSE] = False

    @property
    def suffixes(self) -> list[str]:
        return [path.suffix.lower() for path in paths_in(self.output_file)]

    @property
    def are_results(self) -> list[bool]:
        """For each named file, whether it is the *.json result of an earlier run rather than vectors."""
        return [name.lower().endswith(".json") for name in texts_in(self.vectors)]

    @property
    def is_wide(self) -> bool:
        return self.layout == "wide" or any(self.are_results)

    @property
    def has_page(self) -> bool:
        """Whether a page with plots is to be written. Stored results give a page with only their table."""
        return ".html" in self.suffixes and not any(self.are_results)

    def check(self) -> None:
        if not self.vectors:
            raise UsageError("name one or more files of vectors")
        allowed = [*TABLE_SUFFIXES, ".json"]
        if any(self.are_results):
            allowed = list(TABLE_SUFFIXES)
            self._check_results()
        if not set(self.suffixes) <= {*allowed, *(PICTURES if self.published_file else ())}:
            raise UsageError(
                f"--output_file must end in {', '.join(allowed)}, or with --published_file in "
                f"{', '.join(PICTURES)}"
            )
        if self.has_page:
            check_fits_a_map(len(texts_in(self.query)), self.top_num)
        if self.has_page or set(PICTURES) & set(self.suffixes):
            shared.require_extra("plot", "a page or a picture")

    def _check_results(self) -> None:
        """Refuses the flags that make no sense for *.json results, which are scored already."""
        if self.layout == "long":
            raise UsageError("*.json results make a wide table; leave out --layout long")
        if not all(self.are_results):
            raise UsageError("*.json results make a wide table of their own; name no vectors beside them")
        scoring = ["test_file", "compose", *(one.name for one in fields(ScoringFlags))]
        if given := [name for name in scoring if getattr(self, name) != getattr(CompareFlags, name)]:
            raise UsageError(f"--{given[0]} does nothing to *.json results, which are scored already")


@takes_names
@command(CompareFlags)
def compare(flags: CompareFlags, job: Job) -> Comparison:
    """Scores vector files on the same items, by default those of the papers' test sets, and tests each model
    against the first or the best. Files in the .n2v format that differ only in their seed are runs of one
    model, as are files given as NAME=PATH with one name. A verdict needs three runs of each model that has a
    seed. If the same commands made all the models and none has a NAME, their differing flags get columns.

    Example: ngram2vec compare sgns.n2v ppmi.n2v glove=glove.txt --output_file report.html
    """
    files = [(name, job.input(path)) for name, path in map(split_name, texts_in(flags.vectors))]
    outputs = [job.output(path, own_formats=[path.suffix.lower()]) for path in paths_in(flags.output_file)]
    figures = read_published(Path(flags.published_file), job.workspace) if flags.published_file else None
    if any(flags.are_results):
        groups = [read_comparison(path, job.workspace) for _, path in files]
        comparison = Comparison.joined(groups)
    else:
        comparison, models, tests = _score_files(files, flags, job)
        groups = [comparison]
    if flags.is_wide:
        scored = dict.fromkeys(score.task for score in comparison.scores)
        tasks = [
            task for task in scored if flags.measure == "both" or task.measure in ("spearman", flags.measure)
        ]
        published = {} if figures is None else match_published(figures, groups, tasks)
        table = wide_table(groups, tasks, published, with_averages=flags.average)
        table = replace(table, caption=flags.caption or "")
        spreadsheet = wide_spreadsheet(table)
        table = without_names(table, groups)
    else:
        table = replace(long_table(comparison), caption=flags.caption or "")
        spreadsheet = long_spreadsheet(comparison)
    comparison = replace(comparison, table=table)
    for output, suffix in zip(outputs, flags.suffixes, strict=True):
        if suffix in PICTURES:
            against_published(table).write(output)
        elif suffix in SPREADSHEET_SUFFIXES:
            spreadsheet.write(output)
        elif suffix == ".json":
            output.write([comparison.as_json().encode()])
        elif suffix == ".html" and flags.has_page:
            output.write([_make_page(comparison, models, tests, flags).encode()])
        elif suffix == ".tex" and flags.is_wide:  # which is a float, and so needs a caption
            replace(table, caption=flags.caption or DEFAULT_CAPTION).write(output)
        else:
            table.write(output)
    return comparison


def _score_files(
    files: list[tuple[str, Path]], flags: CompareFlags, job: Job
) -> tuple[Comparison, list[System], Tests]:
    """Reads and scores the models. Returns their comparison, the models, and the (name, test set) pairs.
    `files` has each vector file's given name, which may be empty, and its path."""
    test_names = flags.test_file or PAPERS_SETS
    tests = named_test_sets(test_names, read_test_set, job, flags.columns, flags.candidate_rule)
    workspace = job.workspace
    models = [
        _read_system(name, paths, tests, flags, workspace) for name, paths in runs_by_model(files).items()
    ]
    scores = compare_models(models, tests, flags, workspace.threads)
    if all(score.score is None for score in scores):
        raise InputError(
            "no test can be scored: the models share too few of the tests' items, or the ratings do not "
            "vary; check the language and --case, or name a test of your own with --test_file"
        )
    for name in dict.fromkeys(score.test for score in scores if score.low is None):
        log.warning("%s: too few of its items are known, or their scores do not vary, for an interval", name)
    settings = {model.name: recorded_settings(model.paths) for model in models}
    commands = {own.get("command") for own in settings.values()}
    comparison = Comparison(
        scores,
        {model.name: list(map(str, model.paths)) for model in models},
        flags.significance,
        _signature(models, tests, flags, workspace),
        flags.baseline,
        settings,
        is_sweep=len(commands) == 1 and None not in commands and not any(name for name, _ in files),
        test_sources=sources_by_name(test_names),
        test_digests={name: _items_digest(test) for name, test in tests},
    )
    return comparison, models, tests


def _items_digest(test: TestSet) -> str:
    """Returns a digest of the test's questions or rated pairs, which does not depend on their order."""
    if isinstance(test, SimilaritySet):
        return digest(sorted(zip(test.pairs, test.ratings, strict=True)))
    return digest(sorted(test.questions))


def _make_page(comparison: Comparison, models: list[System], tests: Tests, flags: CompareFlags) -> str:
    """Returns the HTML page, with the learning curves that the files record and the maps of neighbours."""
    curves = [
        (index, learning_curve(read_meta(path).get("statistics")))
        for index, model in enumerate(models)
        for path in model.paths
    ]
    queries = texts_in(flags.query) or _default_queries(models, tests)
    maps = [_neighbour_map(model, queries, flags.top_num) for model in models if queries]
    return comparison_page(comparison, curves, maps, is_wide=flags.is_wide)


def _neighbour_map(model: System, queries: list[str], top_num: int) -> str:
    """Returns inline SVG that plots the queries with their `top_num` neighbours each, by the first of the
    `model`'s vector files. If the model knows no query, it returns an HTML paragraph that says so."""
    run = model.runs[0]
    results = [
        run.neighbours(query, top_num=top_num) if query in run else Neighbours(query, False, [], [], [])
        for query in queries
    ]
    plot = neighbour_map(model.name, run, results, top_num)
    return plot.inline_svg() if plot else f"<p>{for_html(model.name)} knows none of the queries.</p>"


def _read_system(
    name: str, paths: list[Path], tests: Tests, flags: CompareFlags, workspace: Workspace
) -> System:
    """Returns the model called `name`, with one training run read from each of the `paths`. With --compose,
    each run also gets vectors for the unknown words of the `tests`."""
    of_words = [test for _, test in tests if not (isinstance(test, SimilaritySet) and test.are_sentences)]
    read = read_dense if flags.compose or len(of_words) < len(tests) else read_vectors
    models = [read(path, workspace, flags.case) for path in paths]
    items = [item for test in of_words for item in test.items] if flags.compose else []
    return System(name, paths, [model.with_composed(items) if items else model for model in models], models)


def _signature(models: list[System], tests: Tests, flags: CompareFlags, workspace: Workspace) -> str:
    """Returns one line with every setting that could change a score, and digests of the vectors and tests."""
    files = [[fingerprint(path) for path in model.paths] for model in models]
    facts = {
        "ngram2vec": __version__,
        "vectors": digest([files, workspace.encoding, workspace.errors]),
        "tests": digest([asdict(test) for _, test in tests]),
        "items": "own" if flags.own_items else "shared",
        "candidates": flags.candidate_rule,
        "case": flags.case,
        "products": "cosine",
        "compose": flags.compose,
        "pooling": flags.pooling or "own",
        "protocol": flags.protocol,
        "epsilon": "/".join(
            dict.fromkeys(str(epsilon_for(model.runs[0], flags.protocol)) for model in models)
        ),
        "resamples": flags.resamples,
        "seed": flags.seed,
        "significance": flags.significance,
        "correction": "holm" if flags.baseline == "first" else "holm-all-pairs",
    }
    return " ".join(f"{name}:{value}" for name, value in facts.items())


def _default_queries(models: list[System], tests: Tests) -> list[str]:
    """Returns four words of the first test that all models know, for a map with no --query."""
    _, test = tests[0]
    words = list(dict.fromkeys(item[0] for item in test.items))
    is_known = np.all([run.lookup.find(words) >= 0 for model in models for run in model.runs], axis=0)
    known = list(compress(words, is_known))
    return known[:: max(1, len(known) // 4)][:4]
