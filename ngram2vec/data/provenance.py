"""How a native file was made: its command, its options, and the fingerprints and origins of its inputs."""

import json
import os
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from ngram2vec.data.outputs import META_NAME, read_meta
from ngram2vec.data.text import STANDARD_INPUT

# {"command", "options", "output": its flag, "inputs": {flag: [{"name", "fingerprint", "stamp", "made_by"}]}}
Provenance = dict[str, Any]

PIECE_BYTES, MOST_PIECES = 1 << 18, 256


def provenance_in(meta: dict[str, Any]) -> Provenance | None:
    try:
        found = {key: meta[key] for key in ("command", "options", "output", "inputs")}
        recipe(found, seeds=[])
    except (KeyError, TypeError, AttributeError, RecursionError):
        return None
    return found


def recipe(provenance: Provenance, seeds: list[object] | None = None) -> str:
    """Equal for equal work. With `seeds`, those of all stages go into that list, and not into the recipe."""
    options = {**provenance["options"]}
    if seeds is not None:
        seeds.append(options.pop("seed", None))

    def source(entry: dict[str, Any]) -> object:
        facts = entry["name"], entry["stamp"], entry["fingerprint"]
        traced = seeds is not None and entry["made_by"] and not has_stream(entry["made_by"])
        return recipe(entry["made_by"], seeds) if traced else facts[-1]

    inputs = {flag: list(map(source, entries)) for flag, entries in provenance["inputs"].items()}
    return digest([provenance["command"], provenance["output"], options, inputs])


def digest(value: object) -> str:
    return xxh3_64(json.dumps(value, sort_keys=True).encode()).hexdigest()


def input_entries(provenance: Provenance) -> list[dict[str, Any]]:
    return [entry for entries in provenance["inputs"].values() for entry in entries]


def has_stream(provenance: Provenance) -> bool:
    """A stream has no fingerprint, so two such recipes may be equal for different work."""
    return any(entry["fingerprint"] is None for entry in input_entries(provenance))


def describe_input(path: Path, known: dict[str, str]) -> dict[str, Any]:
    """`known` has fingerprints by stamp, which spares reading a file that nothing has touched since."""
    if path == STANDARD_INPUT or not (path.is_file() or path.is_dir()):
        return {"name": path.name, "fingerprint": None, "stamp": None, "made_by": None}
    stamp = digest(
        [(s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for s in map(os.stat, files_in(path))]
    )
    return {
        "name": path.name,
        "fingerprint": known.get(stamp) or fingerprint(path),
        "stamp": stamp,
        "made_by": provenance_in(read_meta(path)),
    }


def files_in(path: Path) -> list[Path]:
    """The file itself, or all that lie under a folder and are not hidden, by name."""
    if not path.is_dir():
        return [path]
    return [file for entry in sorted(path.iterdir()) if entry.name[0] != "." for file in files_in(entry)]


def fingerprint(path: Path) -> str:
    """A digest of the content. A native file's large arrays are sampled, and its recipe is added."""
    made_by = provenance_in(read_meta(path))
    hashed = xxh3_64(recipe(made_by).encode() if made_by else b"")
    for name in files_in(path):
        if made_by and name.name == META_NAME:
            continue
        size = name.stat().st_size
        hashed.update(b"%d\n" % size)
        with name.open("rb", buffering=0) as file:
            for start in range(0, size, max(PIECE_BYTES, size // MOST_PIECES) if made_by else PIECE_BYTES):
                hashed.update(os.pread(file.fileno(), PIECE_BYTES, start))
    return hashed.hexdigest()


def is_whole(path: Path) -> bool:
    """Whether each part of a native file has the size that it was written with."""
    sizes = read_meta(path).get("files")
    return isinstance(sizes, dict) and sizes.items() <= part_sizes(path).items()


def part_sizes(path: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in files_in(path) if file.name != META_NAME}


def learning_curve(statistics: object) -> list[dict[str, float]]:
    """The points that a trainer recorded: the share of the schedule that was `done`, and losses or scores."""
    try:
        points = [{str(name): float(value) for name, value in point.items()} for point in statistics["curve"]]  # type: ignore[index]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return []
    return [point for point in points if "done" in point]
