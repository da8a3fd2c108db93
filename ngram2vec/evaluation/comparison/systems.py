"""Groups the files of a comparison into models, and reads from the files how each model was made."""

from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import Path

from ngram2vec.core.files import scratch
from ngram2vec.core.files.folders import parsed_meta, read_meta
from ngram2vec.core.files.provenance import (
    Provenance,
    has_stream,
    input_entries,
    provenance_in,
    recipe_and_seeds,
)
from ngram2vec.reports.comparison import MIN_RUNS
from ngram2vec.vectors.model import Vectors

# These draw nothing at random. The SVD's seed only starts a search that converges to the same factors.
SEEDLESS_COMMANDS = {
    "corpus2vocab",
    "pairs2vocab",
    "pairs2counts",
    "counts2ppmi",
    "ppmi2svd",
    "convert",
    "combine",
}
PAIR_COMMANDS = {"corpus2pairs", "corpus2counts"}  # which draw only for --sub and --dynamic_win


@dataclass(frozen=True)
class System:
    """A model in a comparison. Each of its files is a *run*: the same method, trained with another seed."""

    name: str
    paths: list[Path]
    runs: list[Vectors]
    uncomposed_runs: list[Vectors]  # without the rows that --compose adds, for sets of sentences

    @property
    def has_enough_runs(self) -> bool:
        """Whether the model can be tested: it has enough runs to show its variance between seeds, or no
        seed."""
        if len(self.paths) >= MIN_RUNS:
            return True
        return all(_is_seedless(provenance_in(read_meta(path))) for path in self.paths)


def recorded_settings(paths: list[Path]) -> dict[str, str]:
    """Returns the flags that a model's files record, apart from the seed, with the stages' names under
    "command". Where stages or runs gave a flag different values, these are joined by slashes."""
    found: dict[str, list[str]] = {}
    for path in paths:
        for flag, value in _recorded_flags(provenance_in(read_meta(path))):
            text = " ".join(map(_setting_text, value if isinstance(value, list) else [value]))
            found.setdefault(flag, []).append(text)
    found.pop("seed", None)
    return {
        flag: "/".join(dict.fromkeys(text for text in texts if text != "auto")) or "auto"
        for flag, texts in found.items()
    }


def _recorded_flags(made_by: Provenance | None) -> Iterator[tuple[str, object]]:
    """Yields the flags and values of all stages that led to a file, and the names of the files that those
    stages started from. `made_by` is the file's record of how it was made. A model from `train` has its
    recipe instead, which sums up its many stages."""
    if not made_by:
        return
    if "recipe" in made_by["options"]:
        yield "command", "train"
        yield from parsed_meta(str(made_by["options"]["recipe"]).encode()).items()
        return
    for entry in input_entries(made_by):
        yield from _recorded_flags(entry["made_by"])
    yield "command", made_by["command"]
    yield from made_by["options"].items()
    for flag, entries in made_by["inputs"].items():
        if names := [entry["name"] for entry in entries if not entry["made_by"]]:
            yield flag, names


def _setting_text(value: object) -> str:
    """Returns a flag's value for a table's cell: 1 for 1.0, and yes or no for a switch."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _is_seedless(made_by: Provenance | None) -> bool:
    """Returns whether none of the stages that made a file drew random numbers. `made_by` is None for a file
    that does not record its stages, and such a file is taken to have a seed."""
    if not made_by:
        return False
    if made_by["command"] in PAIR_COMMANDS:
        return made_by["options"].get("sub") == 0 and not made_by["options"].get("dynamic_win")
    if made_by["options"].get("sub"):
        return False
    return made_by["command"] in SEEDLESS_COMMANDS and all(
        _is_seedless(entry["made_by"])
        for flag, entries in made_by["inputs"].items()
        for entry in entries
        if not flag.endswith(("corpus_file", "vocab_file"))
    )


def runs_by_model(files: list[tuple[str, Path]]) -> dict[str, list[Path]]:
    """Returns each model's files, by the model's name. `files` has each path with the name that the user gave
    it, which may be empty. Files without a name are one model if they differ only in their seeds, and that
    model is called by their common pattern."""
    groups: dict[tuple[str, object], list[Path]] = {}
    seen_runs = set()
    for index, (name, path) in enumerate(files):
        key: tuple[str, object] = ("name", name) if name else ("alone", index)
        made_by = None if name else provenance_in(read_meta(path))
        if made_by and not has_stream(made_by):
            work, seeds = recipe_and_seeds(made_by)
            # A copy, or a second run with the same seed, is no further sample.
            if (work, repr(seeds)) not in seen_runs:
                key = ("work", work)
            seen_runs.add((work, repr(seeds)))
        paths = groups.setdefault(key, [])
        if not any(map(path.samefile, paths)):  # A file that is named twice is one run.
            paths.append(path)
    named: dict[str, list[Path]] = {}
    for (kind, value), paths in groups.items():
        name = str(value) if kind == "name" else _pattern(list(map(_file_name, paths)))
        named[name if name not in named else f"{name} ({len(named) + 1})"] = paths
    return named


def _file_name(path: Path) -> str:
    """Returns the path as text, or only the model's name if the file is a Python object's temporary copy."""
    return path.stem if any(folder.suffix == scratch.SUFFIX for folder in path.parents) else str(path)


def _pattern(paths: list[str]) -> str:
    """Returns the paths as one name, with * for the part in which they differ, such as sgns-*.n2v."""
    if len(paths) == 1:
        return paths[0]
    start = commonprefix(paths)  # noqa: RUF071
    reversed_ends = [path.removeprefix(start)[::-1] for path in paths]
    return f"{start}*{commonprefix(reversed_ends)[::-1]}"  # noqa: RUF071
