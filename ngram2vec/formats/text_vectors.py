"""Reads vectors as text: word2vec's, GloVe's without a header, and the original's sparse rows."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ngram2vec._kernels.decimals import BadField, parse_rows
from ngram2vec._kernels.token_table import TokenTable
from ngram2vec.data.sparse import Rows, SparseMatrix, append_rows
from ngram2vec.data.tokens import Tokens
from ngram2vec.data.vectors import MAX_COLUMNS, MAX_SIZE, AnyVectors, DenseVectors, SparseVectors
from ngram2vec.errors import InputError, shown
from ngram2vec.runtime.threads import in_order
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.arrays import Array, offsets_of
from ngram2vec.text.decoding import Chunk, read_chunks

log = logging.getLogger(__name__)

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
FIRST_VALUE = re.compile(rb"\S[ \t]+(\S+)")


class Keys:
    """The tokens of a vector file. Of a token that comes twice, the first row counts."""

    def __init__(self, path: Path, promised: int | None) -> None:
        self.path, self.promised = path, promised
        self.table, self.n_read = TokenTable(), 0

    def add(self, tokens: Tokens) -> Array:
        """Returns which of them are new."""
        highest_before = len(self.table) - 1
        self.n_read += len(tokens)
        # Ids are given in order of arrival, so a new token is one that raises the highest id so far.
        highest = np.maximum.accumulate(np.append(highest_before, tokens.add_to(self.table)))
        return np.diff(highest) > 0

    def finish(self) -> Tokens:
        tokens = Tokens(self.table.text())
        # GloVe's header does not count the <unk> that it appends.
        n_counted = self.n_read - 1 if tokens.text.endswith(b"\n<unk>\n") else self.n_read
        if self.promised not in (None, self.n_read, n_counted):
            raise InputError(
                f"{self.path}: its header says {self.promised:,} vectors, but it has {self.n_read:,}; "
                "if it is cut off, fetch or make it again"
            )
        if not len(tokens):
            raise InputError(f"{self.path}: has no vectors")
        if len(tokens) < self.n_read:
            log.warning(
                "%s: %d repeated tokens; the first of each is used", self.path, self.n_read - len(tokens)
            )
        return tokens


def check_size(size: int, path: Path) -> None:
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"{path}: has {size:,} dimensions; dense vectors have from 1 to {MAX_SIZE:,}")


def read_text_vectors(path: Path, workspace: Workspace) -> AnyVectors:
    chunks = (chunk for chunk in read_chunks(path, workspace, generated=True) if not chunk.text.isspace())
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{path}: has no vectors")
    if header := HEADER.match(first.text):
        keys, width = Keys(path, int(header[1])), int(header[2])
        first = Chunk(path, first.first_line + header[0].count(b"\n"), first.text[header.end() :])
        if not first.text.strip():
            first = next(chunks, first)
        value = FIRST_VALUE.search(first.text)
        sparse = value is None or b":" in value[1]
    else:
        fields = first.text.lstrip().partition(b"\n")[0].split()
        keys, width, sparse = Keys(path, None), len(fields) - 1, False
        if not width:
            raise InputError(
                f"{path}: starts with {shown(fields[0])}; is it a file of vectors? If so, put blanks "
                "between a token and its values"
            )
        if width == 1 and fields[1].isdigit():
            raise InputError(f"{path}: looks like a vocabulary; this option takes vectors")
    if sparse and width > MAX_COLUMNS:
        raise InputError(f"{path}: has {width:,} columns; the limit is {MAX_COLUMNS:,}")
    if not sparse:
        check_size(width, path)

    def blocks() -> Iterator[Rows]:
        parse = partial(_parse, width=width, sparse=sparse)
        for tokens, rows in in_order(
            parse, chain([first], chunks), workspace.threads, f"reading {path.name}"
        ):
            new = keys.add(tokens)
            if not new.all():
                cells = rows.spread(new)
                columns = rows.columns[cells] if sparse else rows.columns
                rows = Rows(0, offsets_of(np.diff(rows.indptr)[new]), columns, rows.values[cells])
            yield rows

    if sparse:
        columns, values = workspace.array(np.int32), workspace.array(np.float32)
        indptr = append_rows(blocks(), columns, values)
        return SparseVectors(keys.finish(), SparseMatrix(path, indptr, columns, values, width), None)
    matrix = workspace.array(np.float32, (width,))
    for rows in blocks():
        matrix.append(rows.values.reshape(-1, width))
    return DenseVectors.on_disk(keys.finish(), matrix)


def _parse(chunk: Chunk, width: int, sparse: bool) -> tuple[Tokens, Rows]:
    try:
        text, offsets, indptr, values, columns = parse_rows(chunk.text, sparse)
    except BadField as error:
        (offset,) = error.args
        field = shown(chunk.text[offset : offset + 100].split()[0])
        expected = "column:value" if sparse else "a finite number with a decimal point"
        raise chunk.error(offset, f"expected {expected} but found {field}") from None
    rows = Rows(0, indptr, columns, values)
    if not sparse:
        if (wrong := np.flatnonzero(np.diff(indptr) != width)).size:
            found = indptr[wrong[0] + 1] - indptr[wrong[0]]
            raise chunk.error(offsets[wrong[0]], f"expected {width} values but found {found}; is it cut off?")
        return Tokens(text), rows
    row_ids = rows.row_ids()
    if len(columns) and columns.max() >= width:
        raise chunk.error(offsets[row_ids[columns.argmax()]], f"has column {columns.max()} of only {width:,}")
    positions = row_ids.astype(np.int64) << 32 | columns
    if (np.diff(positions) <= 0).any():
        order = np.argsort(positions)
        if (twice := np.flatnonzero(np.diff(positions[order]) == 0)).size:
            raise chunk.error(offsets[row_ids[twice[0]]], f"has column {columns[order[twice[0]]]} twice")
        rows = Rows(0, indptr, columns[order], values[order])
    return Tokens(text), rows
