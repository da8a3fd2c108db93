"""What can be said of a folder, native or not, without opening its arrays."""

import json
from pathlib import Path
from typing import Any

META_NAME = "meta.json"


def is_native(path: Path) -> bool:
    return path.suffix.lower() == ".n2v"


def read_meta(path: Path) -> dict[str, Any]:
    """Empty unless the path is a native file."""
    try:
        return dict(json.loads((path / META_NAME).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def files_in(path: Path) -> list[Path]:
    """The file itself, or all that lie under a folder and are not hidden, by name."""
    if not path.is_dir():
        return [path]
    return [file for entry in sorted(path.iterdir()) if entry.name[0] != "." for file in files_in(entry)]


def is_whole(path: Path) -> bool:
    """Whether each part of a native file has the size that it was written with."""
    sizes = read_meta(path).get("files")
    return isinstance(sizes, dict) and sizes.items() <= part_sizes(path).items()


def part_sizes(path: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in files_in(path) if file.name != META_NAME}
