"""Raw text from files and folders of any kind, as blocks of lines. A table's row or an article is one
line."""

import json
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from ngram2vec.core.compression import format_suffix
from ngram2vec.core.flags import FlagGroup, Option
from ngram2vec.core.folders import corpus_files
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import UsageError, shown
from ngram2vec.text.decoding import Chunk, read_chunks
from ngram2vec.text.tabular import Dialect, dialects_of, json_texts, table_texts
from ngram2vec.text.tokenizer import SOFT_BREAK
from ngram2vec.text.wrapping import join_wrapped_lines

log = logging.getLogger(__name__)

BLOCK_BYTES = 1 << 20
HEAD_CHARACTERS = 1 << 18
TABLE_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv", ".tab"), (".jsonl", ".ndjson", ".json")
NOT_TEXT = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".svg", ".mp3", ".mp4", ".db", ".ini", ".pyc"}
MEDIAWIKI = re.compile(r"\s*(<\?xml[^>]*>\s*)?<mediawiki\b")
OTHER_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)\b", re.IGNORECASE)
BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)+")

TEXT_COLUMN = Option(
    "The column or field of a CSV, TSV or JSON Lines file that has the text, by name or by number from 1. "
    "May be repeated.",
    takes_numbers=True,
)
PARAGRAPHS = Option("Join hard-wrapped lines, up to each empty line.")


@dataclass(frozen=True, kw_only=True)
class ColumnFlags(FlagGroup):
    text_column: Annotated[str | int | Sequence[str | int], TEXT_COLUMN] = ()

    @property
    def text_columns(self) -> list[str]:
        given = self.text_column
        return [str(given)] if isinstance(given, str | int) else list(map(str, given))


@dataclass(frozen=True, kw_only=True)
class SourceFlags(ColumnFlags):
    paragraphs: Annotated[bool, PARAGRAPHS] = False


def raw_files(paths: list[Path]) -> list[Path]:
    """Those of a folder come without its pictures and such."""
    files = corpus_files(paths)
    if skipped := {path for path in files if path not in paths and path.suffix.lower() in NOT_TEXT}:
        log.info("%d files are not text, and are skipped, such as %s", len(skipped), min(skipped))
    return [path for path in files if path not in skipped]


class RawFile:
    """`kind` is mediawiki, json, table or prose. It is told by the name and by the start of the text."""

    def __init__(self, path: Path, workspace: Workspace) -> None:
        self.path = path
        self._blocks = (chunk.text.decode() for chunk in read_chunks(path, workspace, size=BLOCK_BYTES))
        self._first = next(self._blocks, "")
        self.head = self._first[: self._first.find("\n", HEAD_CHARACTERS) + 1] or self._first

    @cached_property
    def kind(self) -> str:
        suffix, first_line = format_suffix(self.path), self.head.lstrip().partition("\n")[0]
        if not first_line:
            return "prose"
        if MEDIAWIKI.match(self.head):
            return "mediawiki"
        if suffix in JSON_SUFFIXES or re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', self.head):
            return "json"
        if suffix in TABLE_SUFFIXES or (self._is_even and self._dialect.has_header):
            return "table"
        return "prose"

    @cached_property
    def _dialect(self) -> Dialect:
        return dialects_of(self.head)[0]

    @property
    def _is_even(self) -> bool:
        """Whether its first rows have the same number of cells. In prose, a blank follows a comma."""
        rows = self._dialect.rows
        has_bare_cells = any(cell[:1] != " " for row in rows[:3] for cell in row[1:])
        return len(rows) > 2 and self._dialect.agreement > 0.9 and has_bare_cells

    @property
    def looks_wrapped(self) -> bool:
        """Whether most of its lines are about equally long, and end within a sentence."""
        lines = [line.rstrip() for line in self.head.split("\n") if line.strip()]
        if self.kind != "prose" or len(lines) < 20 or not BLANK_LINES.search(self.head):
            return False
        width = float(np.quantile(list(map(len, lines)), 0.9))
        n_broken = sum(0.75 * width <= len(line) <= 1.1 * width and line[-1] not in ".!?。" for line in lines)
        return width <= 100 and n_broken > 0.4 * len(lines)

    @property
    def is_plain_prose(self) -> bool:
        return self.kind == "prose" and not (self._is_even or OTHER_MARKUP.match(self.head))

    def warn_if_structured(self) -> None:
        """For a file that is read as prose."""
        if OTHER_MARKUP.match(self.head):
            log.warning(
                "%s: is XML or HTML; its tags are dropped, and all other text is kept, scripts too", self.path
            )
        elif self._is_even:
            log.warning(
                "%s: looks like a table with no header; if it is, pass --text_column with a number", self.path
            )

    def blocks(self, flags: SourceFlags, *, is_named: bool) -> Iterator[str]:
        """--text_column makes a table of a file that was named on its own. A folder may also have prose."""
        blocks, columns = chain([self._first], self._blocks), flags.text_columns
        lines = (line + "\n" for block in blocks for line in block.split("\n")[:-1])
        if self.kind == "mediawiki":
            from ngram2vec.text.mediawiki import articles

            return as_blocks(articles(self.path, blocks))
        if self.kind == "json":
            return as_blocks(json_texts(self.path, lines, columns), flags.paragraphs)
        if self.kind == "table" or (columns and (self._is_even or is_named) and self.head.strip()):
            return as_blocks(table_texts(self.path, self.head, lines, columns), flags.paragraphs)
        self.warn_if_structured()
        return _paragraph_blocks(blocks) if flags.paragraphs else blocks


def raw_blocks(paths: list[Path], flags: SourceFlags, workspace: Workspace) -> Iterator[str]:
    for path in raw_files(paths):
        yield from RawFile(path, workspace).blocks(flags, is_named=paths == [path])


def write_texts(texts: Iterable[object], path: Path) -> bool:
    """A Python program's texts as JSON Lines. Returns whether they were all lists of tokens. What pandas has
    for a missing value is an empty text."""
    are_tokens = True
    with path.open("w", encoding="utf-8") as file:
        for text in texts:
            are_tokens &= not isinstance(text, str)
            print(json.dumps({"text": text_of(text)}), file=file)
    return are_tokens


def is_missing(item: object) -> bool:
    return item is None or type(item).__name__ == "NAType" or (isinstance(item, float) and math.isnan(item))


def text_of(item: object) -> str:
    """A string as it is, or a list's tokens with blanks between them."""
    if isinstance(item, str):
        return item
    if is_missing(item):
        return ""
    tokens: list[Any] = list(item) if isinstance(item, Iterable) and not isinstance(item, Mapping) else [item]
    if not all(isinstance(token, str) for token in tokens):
        raise UsageError(f"a text is a string or a list of strings, not {shown(repr(item))}")
    return " ".join("_".join(token.split()) for token in tokens)


def as_blocks(texts: Iterable[str], paragraphs: bool = False) -> Iterator[str]:
    """Each text becomes one line."""
    batch, size = [], 0
    for text in texts:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        batch.append((_unwrapped(text) if paragraphs else text).replace("\n", SOFT_BREAK) + "\n")
        size += len(batch[-1])
        if size >= BLOCK_BYTES:
            yield "".join(batch)
            batch, size = [], 0
    if batch:
        yield "".join(batch)


def _unwrapped(text: str) -> str:
    return "\n".join(map(join_wrapped_lines, BLANK_LINES.split(text)))


def _paragraph_blocks(blocks: Iterable[str]) -> Iterator[str]:
    """A block's last paragraph waits for the next block, unless it is as long as one."""
    waiting = ""
    for block in blocks:
        text = waiting + block
        cut = max((found.end() for found in BLANK_LINES.finditer(text)), default=0)
        cut = cut if len(text) - cut <= BLOCK_BYTES else len(text)
        yield _unwrapped(text[:cut]) + "\n"
        waiting = text[cut:]
    yield _unwrapped(waiting) + "\n"


def line_chunks(
    paths: list[Path], columns: list[str], workspace: Workspace, *, is_raw: bool
) -> Iterator[Chunk]:
    """Whole lines, with one for each row of a table. Unless the text `is_raw`, only `columns` make a file a
    table."""
    for path in corpus_files(paths):
        if not (columns or (is_raw and format_suffix(path) in TABLE_SUFFIXES + JSON_SUFFIXES)):
            yield from read_chunks(path, workspace)
            continue
        row = 1
        for block in RawFile(path, workspace).blocks(
            SourceFlags(text_column=columns), is_named=path in paths
        ):
            yield Chunk(path, row, block.encode(errors="replace"))
            row += block.count("\n")
