"""The one way in for text: decompressed, decoded, and handed on as chunks of UTF-8 with line feeds."""

import codecs
import re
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

CHUNK_BYTES = 1 << 22
MIN_CHUNK_BYTES = 1 << 14
MAX_UNBROKEN_BYTES = 1 << 28
LONE_RETURN = re.compile(rb"\r(?![\r\n])")


@dataclass(frozen=True)
class Chunk:
    """A piece of a file. `lacked_line_end` says that it is the last, and that we added its line feed."""

    path: Path
    first_line: int
    text: bytes
    lacked_line_end: bool = False

    def error(self, offset: int, message: str) -> InputError:
        line = self.first_line + self.text.count(b"\n", 0, offset)
        return InputError(f"{self.path}, line {line}: {message}")


def read_chunks(
    path: Path,
    workspace: Workspace,
    *,
    whole_lines: bool = True,
    span: tuple[int, int] | None = None,
    size: int = 0,
) -> Iterator[Chunk]:
    """Yields chunks that each end with a line feed or, unless `whole_lines`, with a space or a tab. `span` is
    a range of a plain file's bytes. Unless their `size` is given, the chunks suit the memory and the threads.

    A carriage return inside a line becomes a blank, so that lines are counted as other tools count them. It
    ends a line only in a file that has hardly any line feeds, as old Macs wrote them."""
    breaks = [b"\n"] if whole_lines else [b"\n", b" ", b"\t"]
    size = size or max(MIN_CHUNK_BYTES, workspace.batch(8, CHUNK_BYTES))
    start, stop = span or (0, sys.maxsize)
    encoding, remedy = workspace.encoding_of(path)
    line, ends_line, returns_end_lines = 1, True, False
    waiting: list[bytes | memoryview] = []

    def fault(message: str, lines_on: int = 0) -> InputError:
        return InputError(f"{path}, line {_lines_before(path, start) + line + lines_on}: {message}")

    pieces = codecs.iterdecode(_read_bytes(path, start, stop, size), encoding, workspace.errors)
    try:
        for number, text in enumerate(map(str.encode, pieces)):
            if not number and not start:
                text = text.removeprefix(codecs.BOM_UTF8)
                head = text[:MIN_CHUNK_BYTES]
                if head.count(0, 0, 4096) > max(3, len(head[:4096]) // 20):
                    raise fault(
                        "is full of NUL bytes, so it is binary, or text that needs --encoding utf-16-le"
                    )
                returns_end_lines = len(LONE_RETURN.findall(head)) > 10 * head.count(b"\n")
            if returns_end_lines:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            ends_line = text.endswith(b"\n") if text else ends_line
            if cut := max(map(text.rfind, breaks)) + 1:
                yield Chunk(path, line, _without_returns(b"".join([*waiting, memoryview(text)[:cut]])))
                waiting.clear()
                line += count_lines(text)
            waiting.append(text[cut:])
            if len(waiting) * size > MAX_UNBROKEN_BYTES + size:
                unit = "a line" if whole_lines else "a token"
                raise fault(f"{unit} of over {MAX_UNBROKEN_BYTES >> 20} MiB; is this text?")
    except UnicodeDecodeError as error:
        raise fault(f"is not valid {encoding}; {remedy}", error.object.count(b"\n", 0, error.start)) from None
    except (UnicodeError, TypeError):  # the latter comes from a handler that only encodes
        raise fault(f"is not valid {encoding}; {remedy}") from None
    if not ends_line:
        yield Chunk(path, line, _without_returns(b"".join([*waiting, b"\n"])), lacked_line_end=True)


def _read_bytes(path: Path, start: int, stop: int, size: int) -> Iterator[bytes]:
    with open_input(path) as file:
        if start:
            file.seek(start)
        while raw := file.read(min(size, stop - start)):
            if not start:
                refuse_foreign(path, raw)
            start += len(raw)
            yield raw


def _without_returns(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b" ") if b"\r" in text else text


def _lines_before(path: Path, offset: int) -> int:
    if not offset:
        return 0
    with path.open("rb") as file:
        return sum(file.read(hi - lo).count(b"\n") for lo, hi in ranges(offset, CHUNK_BYTES))


def read_lines(path: Path, workspace: Workspace) -> Iterator[str]:
    """Yields the lines of a file without their ends."""
    for chunk in read_chunks(path, workspace):
        yield from chunk.text.decode().split("\n")[:-1]
