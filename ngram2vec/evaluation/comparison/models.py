"""The files of a comparison, with those that differ only in their seeds grouped into one model."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ngram2vec.data.outputs import read_meta
from ngram2vec.data.provenance import has_stream, provenance_in, recipe
from ngram2vec.evaluation.spaces import Space


@dataclass(frozen=True)
class Model:
    name: str
    paths: list[Path]
    runs: list[Space]


def grouped(files: list[tuple[str, Path]]) -> dict[str, list[Path]]:
    """By the name that a file was given, or else by how it was made. A group's own name has * where the
    paths differ."""
    groups: dict[object, dict[object, Path]] = {}
    for index, (name, path) in enumerate(files):
        seeds: list[object] = []
        made_by = None if name else provenance_in(read_meta(path))
        made_by = None if made_by and has_stream(made_by) else made_by
        key: object = name or ((recipe(made_by, seeds),) if made_by else index)
        run = repr(seeds) if made_by else index
        # A copy, or a second run with the same seed, is no further sample.
        groups.setdefault(index if run in groups.get(key, ()) else key, {})[run] = path
    named: dict[str, list[Path]] = {}
    for key, runs in groups.items():
        name = key if isinstance(key, str) else _pattern(list(map(str, runs.values())))
        named[name if name not in named else f"{name} ({len(named) + 1})"] = list(runs.values())
    return named


def _pattern(paths: list[str]) -> str:
    if len(paths) == 1:
        return paths[0]
    start = _common_start(paths)
    return f"{start}*{_common_start([path[len(start) :][::-1] for path in paths])[::-1]}"


def _common_start(texts: list[str]) -> str:
    return "".join(
        column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    )
