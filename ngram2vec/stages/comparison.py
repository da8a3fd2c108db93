"""The stage that compares models."""

import importlib.util
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

import numpy as np

from ngram2vec import __version__
from ngram2vec.data.provenance import describe_input, digest
from ngram2vec.data.tokens import JOINER, Tokens
from ngram2vec.data.vector_files import read_vectors
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.analogy import EPSILON
from ngram2vec.evaluation.comparison.models import Model, grouped
from ngram2vec.evaluation.comparison.scores import Settings, compare_models, shared_tokens
from ngram2vec.evaluation.comparison.tables import TABLE_FORMATS, Comparison
from ngram2vec.evaluation.spaces import space_of
from ngram2vec.evaluation.testsets import SimilaritySet, TestSet, read_test_set
from ngram2vec.stages.calls import stage
from ngram2vec.stages.flags import Location, Resources, Tests, Written
from ngram2vec.stages.inputs import test_sets
from ngram2vec.stages.job import Job

log = logging.getLogger(__name__)

PAPERS_SETS = [
    "ws353", "ws353_similarity", "ws353_relatedness", "bruni_men", "radinsky_mturk", "luong_rare", "sim999",
    "google", "semantic", "syntactic", "msr",
]  # fmt: skip
MOST_ON_A_MAP = 200


@stage
def compare(
    job: Job,
    *vectors: Location,
    test_file: Tests = (),
    output_file: Written | None = None,
    own_items: bool = False,
    protocol: str = "zhao",
    resamples: int = 1000,
    significance: float = 0.05,
    query: str | Sequence[str] = (),
    top_num: int = 5,
    seed: int = 7,
    **_: Unpack[Resources],
) -> Comparison:
    """Scores vector files on the same items, by default those of the papers' test sets, and tests each model
    against the first. Native files that differ only in their seed are one model, as are files given as
    NAME=PATH with one name. --output_file may end in .md, .csv, .json, .tex or .html; the last has plots,
    and a map of the neighbours of each --query.

    Example: ngram2vec compare sgns.n2v ppmi.n2v glove=glove.txt --output_file report.html
    """
    if not vectors:
        raise UsageError("name one or more files of vectors")
    suffix, queries = Path(output_file or "").suffix.lower(), list(job.options.get("query", ()))
    _check_format(job, suffix, len(queries) * (top_num + 1))
    files = [(name, job.input(path)) for name, path in map(_named, map(str, vectors))]
    tests = list(dict(test_sets(job, read_test_set, PAPERS_SETS)).items())
    output, workspace = job.optional_output(output_file), job.workspace
    models = [
        Model(name, paths, [space_of(read_vectors(path, workspace), normalize=True) for path in paths])
        for name, paths in grouped(files).items()
    ]
    settings = Settings(own_items, protocol, resamples, significance, seed)
    scores = compare_models(models, tests, settings, workspace.threads)
    for name in dict.fromkeys(score.test for score in scores if score.low is None):
        log.warning("%s: too few of its items are known, or their scores do not vary, for an interval", name)
    paths = {model.name: list(map(str, model.paths)) for model in models}
    comparison = Comparison(scores, paths, significance, _signature(job, models, tests, settings))
    if output and suffix == ".html":
        from ngram2vec.evaluation.comparison.page import as_html

        page = as_html(comparison, models, queries or _some_words(models, tests), top_num, workspace.threads)
        output.write([page.encode()])
    elif output:
        output.write([TABLE_FORMATS[suffix](comparison).encode()])
    return comparison


def _check_format(job: Job, suffix: str, n_points: int) -> None:
    if suffix != ".html":
        job.refuse(["query", "top_num"], "an --output_file that ends in .html")
        if "output_file" in job.given and suffix not in TABLE_FORMATS:
            raise UsageError(f"--output_file must end in {', '.join(TABLE_FORMATS)} or .html")
    elif not importlib.util.find_spec("matplotlib"):
        raise InputError("the page's plots need matplotlib; install it, or the package's `plot` extra")
    elif max(n_points, job.options["top_num"]) > MOST_ON_A_MAP:
        raise UsageError(f"a map has at most {MOST_ON_A_MAP} tokens; lower --top_num, or give fewer queries")


def _named(argument: str) -> tuple[str, Path]:
    name, equals, path = argument.partition("=")
    return (name, Path(path)) if equals and path and not Path(argument).exists() else ("", Path(argument))


def _signature(job: Job, models: list[Model], tests: list[tuple[str, TestSet]], settings: Settings) -> str:
    files = [[describe_input(path, {})["fingerprint"] for path in model.paths] for model in models]
    facts = {
        "ngram2vec": __version__,
        "vectors": digest([files, job.workspace.encoding, job.workspace.errors]),
        "tests": digest([asdict(test) for _, test in tests]),
        "items": "own" if settings.own_items else "shared",
        "candidates": "own" if settings.own_items else np.count_nonzero(shared_tokens(models).are_words),
        "case": "tests-lowered",
        "products": "cosine",
        "protocol": settings.protocol,
        "epsilon": EPSILON[settings.protocol],
        "resamples": settings.resamples,
        "seed": settings.seed,
        "significance": settings.significance,
        "correction": "holm",
    }
    return " ".join(f"{name}:{value}" for name, value in facts.items())


def _some_words(models: list[Model], tests: list[tuple[str, TestSet]]) -> list[str]:
    """Four from the first test that all models know, for a map with no --query."""
    _, test = tests[0]
    words = Tokens.of(
        dict.fromkeys(item[0] for item in (test.pairs if isinstance(test, SimilaritySet) else test.questions))
    )
    known = words.take(np.flatnonzero(shared_tokens(models).find(words) >= 0)).tolist()
    return [word.replace(JOINER, " ") for word in known[:: max(1, len(known) // 4)][:4]]
