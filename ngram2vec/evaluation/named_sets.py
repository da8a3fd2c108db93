"""Finds the test sets that --test_file names: by their paths, or among the published ones."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ngram2vec.evaluation.datasets import dataset
from ngram2vec.evaluation.testsets import AnalogySet, TestSet
from ngram2vec.job.flags import Locations, texts_in
from ngram2vec.job.job import Job
from ngram2vec.runtime.workspace import Workspace

SomeTestSet = TypeVar("SomeTestSet", bound=TestSet)


def named_test_sets(
    names: Locations, read: Callable[[Path, Workspace], SomeTestSet], job: Job
) -> list[tuple[str, SomeTestSet]]:
    def one(name: str) -> SomeTestSet:
        if Path(name).is_file() or "/" in name or "." in name or name == "-":
            return read(job.input(name), job.workspace)
        test, sizes = read(dataset(name).fetch(), job.workspace), dataset(name).sections
        if sizes and isinstance(test, AnalogySet):
            return replace(test, sections=[section for section, size in sizes.items() for _ in range(size)])
        return test

    return [(name, one(name)) for name in texts_in(names)]
