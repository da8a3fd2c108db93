"""The text in some columns of a table: CSV, TSV or JSON Lines."""

import csv
import json
import logging
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from ngram2vec.errors import InputError, shown
from ngram2vec.text.decoding import MAX_UNBROKEN_BYTES
from ngram2vec.text.escaping import printable

log = logging.getLogger(__name__)

DELIMITERS = ["\t", ",", ";", "|"]
SAMPLE_ROWS, MOST_TITLE_ROWS = 50, 10


def json_record(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def json_texts(path: Path, lines: Iterable[str], columns: list[str]) -> Iterator[str]:
    """A text for each record. Without `columns` it is the field "text", as WikiExtractor and most corpora
    call it."""
    keys: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record = json_record(line)
        if record is None:
            raise InputError(f"{path}, line {number}: is not a JSON object; JSON Lines has one on each line")
        if not keys:
            names = [str(key) for key in record]
            places = _places(names, columns or ["text"])
            if places is None:
                raise _which_column(path, names, [[str(value) for value in record.values()]], columns)
            keys = [names[place] for place in places]
        yield "\n".join(_json_text(record.get(key), path, number) for key in keys)


def _json_text(value: object, path: Path, number: int) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    if isinstance(value, list | dict):
        raise InputError(
            f"{path}, line {number}: its text is a nested structure; --text_column must name text"
        )
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Dialect:
    """With the first rows that it gives."""

    delimiter: str
    quoting: Literal[0, 3]
    rows: list[list[str]]

    @property
    def width(self) -> int:
        return (
            Counter(len(row) for row in self.rows if any(row)).most_common(1)[0][0]
            if any(map(any, self.rows))
            else 0
        )

    @property
    def agreement(self) -> float:
        """The share of the rows that have the usual number of cells, if that is several."""
        filled = [row for row in self.rows if any(row)]
        return sum(len(row) == self.width for row in filled) / len(filled) if self.width > 1 else 0

    @property
    def first_full_row(self) -> int:
        """After any title, whose other cells are missing or empty."""
        width = self.width
        full = (
            index
            for index, row in enumerate(self.rows)
            if len(row) == width and sum(map(bool, row)) >= min(2, width)
        )
        return next(full, 0)

    @property
    def has_header(self) -> bool:
        """Whether the first full row is of short names, above a row that is not."""
        first, *others = self.rows[self.first_full_row :] or [[]]
        return _are_names(first) and not all(map(_are_names, others))

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, quoting=self.quoting, strict=True)


def _are_names(cells: list[str]) -> bool:
    return all(re.fullmatch(r"|[^\W\d][\w./()-]*( [\w./()-]+){0,2}(?<!\.)", cell) for cell in cells)


def dialects_of(head: str) -> list[Dialect]:
    """Those that read the start of a file, the most even one first. Between tabs, a quotation mark may be
    text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_UNBROKEN_BYTES))
    lines, found = [f"{line}\n" for line in head.split("\n")[:-1]], []
    for dialect in [
        *(Dialect(mark, csv.QUOTE_MINIMAL, []) for mark in DELIMITERS),
        Dialect("\t", csv.QUOTE_NONE, []),
    ]:
        reader = dialect.reader(lines)
        try:
            dialect.rows.extend(islice(reader, SAMPLE_ROWS))
        except csv.Error:
            if reader.line_num < len(lines):  # the last cell may only be cut off
                continue
        found.append(dialect)
    return sorted(found, key=lambda dialect: -dialect.agreement)


def table_texts(path: Path, head: str, lines: Iterable[str], columns: list[str]) -> Iterator[str]:
    """A text for each row. `lines` keep their ends, and `head` is the first of them."""
    dialect, n_above, places = _layout(path, dialects_of(head), columns)
    reader, width = dialect.reader(lines), len(dialect.rows[n_above - 1]) if n_above else dialect.width
    try:
        for row in islice(reader, n_above, None):
            if width == 1:  # a lone column's commas need no quotes
                yield dialect.delimiter.join(row)
            elif len(row) > max(places) and not any(row[width:]):
                yield "\n".join(row[place] for place in places)
            elif any(row):
                raise InputError(
                    f"{path}, line {reader.line_num}: has {len(row)} cells, and the table has {width}; put "
                    "quotes "
                    f"around a text that contains {dialect.delimiter!r}"
                )
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quotation mark is out of place ({error}); save the table "
            "again"
        ) from None


def _layout(path: Path, dialects: list[Dialect], columns: list[str]) -> tuple[Dialect, int, list[int]]:
    """The dialect, the number of rows above the data, and the columns' places."""
    best = dialects[0]
    if columns and all(map(str.isdecimal, columns)) and all(0 < int(name) <= best.width for name in columns):
        n_above = best.first_full_row + best.has_header
        log.info("%s: its data start in row %d", path, n_above + 1)
        return best, n_above, [int(name) - 1 for name in columns]
    for dialect in dialects if columns else []:
        rows = list(enumerate(dialect.rows[:MOST_TITLE_ROWS]))
        # A title may be spelt like a column, so rows with more cells come first.
        for index, row in sorted(rows, key=lambda item: -sum(map(bool, item[1]))):
            if (places := _places(row, columns)) is not None:
                return dialect, index + 1, places
    names, *rows_below = best.rows[best.first_full_row :] or [[]]
    if not best.has_header:
        names, rows_below = [str(number + 1) for number in range(best.width)], best.rows
    raise _which_column(path, names, rows_below, columns)


def _places(names: list[str], columns: list[str]) -> list[int] | None:
    folded = [name.strip().casefold() for name in names]
    wanted = [column.strip().casefold() for column in columns]
    if not set(wanted) <= set(folded):
        return None
    return [
        names.index(exact) if exact in names else folded.index(name)
        for exact, name in zip(columns, wanted, strict=True)
    ]


def _which_column(path: Path, names: list[str], rows: list[list[str]], columns: list[str]) -> InputError:
    lengths = [sum(len(row[place]) for row in rows if place < len(row)) for place in range(len(names))]
    likely = shlex.quote(printable(names[lengths.index(max(lengths))])) if names else "NAME"
    missing = [column for column in columns if _places(names, [column]) is None]
    fault = f"has no column {' or '.join(map(repr, missing))}" if missing else "is a table"
    listed = ", ".join(map(shown, names[:20]))
    return InputError(
        f"{path}: {fault}; its columns are {listed}. Name the text's, as in --text_column {likely}"
    )
