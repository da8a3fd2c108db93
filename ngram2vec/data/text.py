"""The one way in for text: decompressed, decoded, and handed on as chunks of UTF-8 with line feeds."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError

log = logging.getLogger(__name__)

COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=6),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
STANDARD_INPUT = Path("-")
CHUNK_BYTES = 1 << 22
MAX_UNBROKEN_BYTES = 1 << 28


@dataclass(frozen=True)
class Chunk:
    path: Path
    first_line: int
    text: bytes

    def error(self, offset: int, message: str) -> InputError:
        line = self.first_line + self.text.count(b"\n", 0, offset)
        return InputError(f"{self.path}, line {line}: {message}")


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    opener = COMPRESSORS.get(path.suffix.lower(), open)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb") as file:
            yield file
    except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{path}: is cut off or damaged ({error}); fetch or make it again") from None


def read_chunks(
    path: Path, workspace: Workspace, *, whole_lines: bool = True, generated: bool = False
) -> Iterator[Chunk]:
    """Each chunk ends with a line feed or, unless `whole_lines`, with a space or a tab. A `generated` file is
    of a kind that programs write, which end their last line."""
    decoder = codecs.getincrementaldecoder(workspace.encoding)(workspace.errors)
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    breaks = [b"\n"] if whole_lines else [b"\n", b" ", b"\t"]
    size = max(1 << 14, workspace.batch(8, CHUNK_BYTES))
    line, first = 1, True
    held: list[bytes | memoryview] = []
    with open_input(path) as file:
        while True:
            raw = file.read(size)
            try:
                decoded = newlines.decode(raw, final=not raw)
                text = (decoded.removeprefix("\ufeff") if first else decoded).encode()
            except UnicodeError as error:
                raise _undecodable(path, line, error, workspace.encoding) from None
            if not raw:
                break
            cut, first = max(map(text.rfind, breaks)) + 1, False
            if cut:
                yield Chunk(path, line, b"".join([*held, memoryview(text)[:cut]]))
                line += int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
                held.clear()
            held.append(text[cut:])
            if len(held) * size > MAX_UNBROKEN_BYTES + size:
                unit = "a line" if whole_lines else "a token"
                raise InputError(
                    f"{path}, line {line}: {unit} of over {MAX_UNBROKEN_BYTES >> 20} MiB; is this text?"
                )
    if rest := b"".join([*held, text]):
        if generated and not rest.isspace():
            log.warning("%s: its last line has no end; is the file cut off?", path)
        yield Chunk(path, line, rest + b"\n")


def _undecodable(path: Path, line: int, error: UnicodeError, encoding: str) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        line += error.object.count(b"\n", 0, error.start)
    return InputError(
        f"{path}, line {line}: is not valid {encoding}; name the file's encoding with --encoding, "
        "or pass --errors replace"
    )


def read_lines(path: Path, workspace: Workspace) -> Iterator[str]:
    """Lines without their ends. Only line feeds and carriage returns end one."""
    for chunk in read_chunks(path, workspace):
        yield from chunk.text.decode().split("\n")[:-1]


def printable(text: str) -> str:
    """With control characters spelt out, since they would steer a terminal or break a table."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def shown(text: bytes | str) -> str:
    """A piece of a user's file, short and on one line, for a message."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return repr(text if len(text) <= 60 else text[:60] + "…")
