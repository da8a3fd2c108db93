"""Outputs are written aside and renamed at the end, so that they appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ngram2vec.errors import InputError
from ngram2vec.storage.compression import COMPRESSORS, format_suffix
from ngram2vec.storage.folders import META_NAME, is_native, read_meta
from ngram2vec.storage.scratch import ASIDE, scratch_folder


@dataclass(frozen=True)
class Output:
    """`path` is the name that the user gave, which picks the format. The bytes go to `staged`."""

    path: Path
    staged: Path
    provenance: dict[str, Any]
    statistics: dict[str, Any]

    @property
    def is_native(self) -> bool:
        return is_native(self.path)

    @property
    def is_binary(self) -> bool:
        return format_suffix(self.path) == ".bin"

    def open(self) -> IO[bytes]:
        return COMPRESSORS.get(self.path.suffix.lower(), open)(self.staged, "wb")

    def write(self, pieces: Iterable[Any]) -> None:
        """Writes bytes or arrays, one after another."""
        with self.open() as file:
            for piece in pieces:
                file.write(memoryview(piece))

    def publish(self) -> None:
        final = self.path.resolve()
        if not self.staged.is_dir() or not final.exists():
            self.staged.replace(final)
            return
        # A rename cannot replace a folder that has files, so the old one steps aside first.
        earlier = self.staged.with_name(ASIDE) / final.name
        earlier.parent.mkdir()
        final.rename(earlier)
        self.staged.rename(final)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Checks that `path` can be written, and gives a place beside it, which is thrown away on leaving."""
    final = path.resolve()
    if path.suffix.lower() == ".zip":
        raise InputError(
            f"{path}: archives are only read; to compress an output, name it *.gz, *.xz or *.zst"
        )
    if final.is_dir():
        if not is_native(path):
            raise InputError(f"{path}: is a folder that ngram2vec did not write; name a file or a new *.n2v")
        if strangers := _strangers(final):
            raise InputError(
                f"{path}: holds {min(strangers)}, which ngram2vec did not write, or is damaged; remove the "
                "folder, or name another"
            )
    elif final.exists():
        if not final.is_file():
            raise InputError(f"{path}: is a device or a pipe; name an ordinary file")
        if not os.access(final, os.W_OK):
            raise InputError(f"{path}: is read-only; name another file")
    with scratch_folder(final.parent) as folder:
        yield folder / "output"


def _strangers(folder: Path) -> set[str]:
    """What would be lost with the folder. A file manager's hidden files in one of ours do not count."""
    meta, names = read_meta(folder), set(os.listdir(folder))
    if "format_version" not in meta:
        return names
    parts = meta["files"] if isinstance(meta.get("files"), dict) else names
    return {name for name in names if name[0] != "."} - {META_NAME, *parts}
