"""Inputs that several stages take alike: test sets by path or by name, and word with context vectors."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ngram2vec.data.vector_files import read_vectors
from ngram2vec.data.vectors import DenseVectors, Vectors
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.datasets import dataset
from ngram2vec.evaluation.spaces import ensembled
from ngram2vec.evaluation.testsets import AnalogySet, TestSet
from ngram2vec.stages.flags import Location
from ngram2vec.stages.job import Job

log = logging.getLogger(__name__)

Kind = TypeVar("Kind", bound=TestSet)


def test_sets(
    job: Job, read: Callable[[Path, Workspace], Kind], default: Sequence[str] = ()
) -> list[tuple[str, Kind]]:
    """Those of --test_file, each with its name."""

    def one(name: str) -> Kind:
        if Path(name).is_file() or "/" in name or "." in name or name == "-":
            return read(job.input(Path(name)), job.workspace)
        test, sizes = read(dataset(name).fetch(), job.workspace), dataset(name).sections
        if sizes and isinstance(test, AnalogySet):
            return replace(test, sections=[section for section, size in sizes.items() for _ in range(size)])
        return test

    return [(name, one(name)) for name in job.options.get("test_file") or default]


def with_ensemble(
    job: Job, words: Vectors, path: Location, context_path: Location | None, ensemble: str
) -> Vectors:
    if ensemble == "input":
        if context_path:
            log.info("%s is not used without --ensemble", context_path)
        return words
    if not isinstance(words, DenseVectors):
        raise UsageError(f"{path}: sparse vectors have no context vectors for --ensemble {ensemble}")
    contexts = read_vectors(Path(context_path), job.workspace) if context_path else words.contexts
    if contexts is None:
        raise UsageError(f"--ensemble {ensemble} needs the context vectors; pass --output_vector_file")
    if not isinstance(contexts, DenseVectors) or (ensemble == "add" and contexts.size != words.size):
        raise InputError(
            f"{context_path}: is not of the same kind and size as {path}; is it from another run?"
        )
    return ensembled(words, contexts, ensemble)
