"""The one way in for text: decompressed, decoded, and handed on as chunks of UTF-8 with line feeds."""

import codecs
import io
import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ngram2vec.core.arrays import ranges
from ngram2vec.core.compression import open_input
from ngram2vec.core.foreign import refuse_foreign
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.text.tokens import count_lines

log = logging.getLogger(__name__)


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


def read_chunks(
    path: Path,
    workspace: Workspace,
    *,
    whole_lines: bool = True,
    generated: bool = False,
    span: tuple[int, int] | None = None,
    size: int = 0,
) -> Iterator[Chunk]:
    """Each chunk ends with a line feed or, unless `whole_lines` or the last, with a space or a tab. A
    `generated` file is of a kind that programs write, which end their last line. `span` is a range of a plain
    file's bytes. Unless their `size` is given, the chunks suit the memory and the threads."""
    encoding, remedy = workspace.encoding_of(path)
    decoder = codecs.getincrementaldecoder(encoding)(workspace.errors)
    newlines = io.IncrementalNewlineDecoder(decoder, translate=True)
    breaks = [b"\n"] if whole_lines else [b"\n", b" ", b"\t"]
    size = size or max(1 << 14, workspace.batch(8, CHUNK_BYTES))
    start, stop = span or (0, sys.maxsize)
    line, position, ends_line = 1, start, True
    held: list[bytes | memoryview] = []

    def fault(lines_on: int, message: str) -> InputError:
        return InputError(f"{path}, line {_lines_before(path, start) + line + lines_on}: {message}")

    with open_input(path) as file:
        if start:
            file.seek(start)
        while True:
            raw = file.read(min(size, stop - position))
            if not position:
                refuse_foreign(path, raw)
            try:
                decoded = newlines.decode(raw, final=not raw)
                text = (decoded if position else decoded.removeprefix("\ufeff")).encode()
            except (UnicodeError, TypeError) as error:  # the latter from a handler that only encodes
                lines_on = (
                    error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
                )
                raise fault(lines_on, f"is not valid {encoding}; {remedy}") from None
            if not position and text.count(0, 0, 4096) > max(3, len(text[:4096]) // 20):
                raise fault(
                    0,
                    "is full of NUL bytes, so it is binary, or text that needs --encoding utf-16-le",
                )
            if not raw:
                break
            position, ends_line = position + len(raw), text.endswith(b"\n")
            if cut := max(map(text.rfind, breaks)) + 1:
                chunk = Chunk(path, line, b"".join([*held, memoryview(text)[:cut]]))
                held.clear()
                yield chunk
                line += count_lines(text)
            held.append(text[cut:])
            if len(held) * size > MAX_UNBROKEN_BYTES + size:
                unit = "a line" if whole_lines else "a token"
                raise fault(0, f"{unit} of over {MAX_UNBROKEN_BYTES >> 20} MiB; is this text?")
    if isinstance(newlines.newlines, tuple) and "\r" in newlines.newlines:
        log.warning("%s: its line ends are mixed; a carriage return alone ends a line too", path)
    if (rest := b"".join([*held, text])) or not ends_line:
        if generated and rest.strip() and not rest.endswith(b"\n"):
            log.warning("%s: its last line has no end; is the file cut off?", path)
        yield Chunk(path, line, rest.removesuffix(b"\n") + b"\n")


def _lines_before(path: Path, offset: int) -> int:
    if not offset:
        return 0
    with path.open("rb") as file:
        return sum(file.read(hi - lo).count(b"\n") for lo, hi in ranges(offset, CHUNK_BYTES))


def read_lines(path: Path, workspace: Workspace) -> Iterator[str]:
    """Lines without their ends. Only line feeds and carriage returns end one."""
    for chunk in read_chunks(path, workspace):
        yield from chunk.text.decode().split("\n")[:-1]
