"""Opens files that may be compressed. The suffix of a name says how."""

import bz2
import gzip
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from ngram2vec.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


@contextmanager
def _open_zip(path: Path, _mode: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        files = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        # macOS adds a hidden file beside each one.
        names = [name for name in files if not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise InputError(
                f"{path}: holds {len(names)} files, not one; unpack it, and name the folder or a file"
            )
        try:
            member = archive.open(names[0])
        except RuntimeError as error:  # a password, or a rare method
            raise InputError(f"{path}: cannot be opened ({error}); unpack it") from None
        with member:
            yield member


COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.GzipFile, compresslevel=6, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
DECOMPRESSORS = COMPRESSORS | {".zip": _open_zip}
SIGNATURES = {
    ".gz": b"\x1f\x8b",
    ".bz2": b"BZh",
    ".xz": b"\xfd7zXZ",
    ".zst": b"\x28\xb5\x2f\xfd",
    ".zip": b"PK",
}
STANDARD_INPUT = Path("-")


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    opener = DECOMPRESSORS.get(path.suffix.lower(), open)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as file:
            yield file
    except (EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError, zipfile.BadZipFile, OSError) as error:
        if getattr(error, "errno", None):
            raise
        _check_signature(path)
        raise InputError(f"{path}: is cut off or damaged ({error}); fetch or make it again") from None


def _check_signature(path: Path) -> None:
    """A browser may unpack a download and leave its name."""
    signature = SIGNATURES.get(path.suffix.lower())
    if signature and path.is_file():
        with path.open("rb") as file:
            if not signature.startswith(file.read(len(signature))):
                raise InputError(
                    f"{path}: is not in the format that {path.suffix} promises; rename it without that"
                ) from None


def format_suffix(path: Path) -> str:
    """The suffix under any compression: .bin for x.bin.gz."""
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).suffix.lower()
