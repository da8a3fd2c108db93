"""CSV and TSV, under any name."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import repeat

from ngram2vec.text.sources.cells import (
    DELIMITERS,
    Dialect,
    DialectSample,
    is_filled,
    samples_of,
    usual_width,
)
from ngram2vec.text.sources.reading import Block, NoTextColumn, SourceFile
from ngram2vec.text.sources.tables import TableLayout, has_typed_column, header_with, layout_of, table_records

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
SNIFFED_SIZE = 1 << 14
NO_DELIMITER = "\x1f"  # a control character, since the csv module needs some delimiter
LIST_MARK = re.compile(r"\(?(\d+(:\d+)?|[a-z]|[ivx]+)[.)]|\d+:\d+|[•*–-]")
QUOTED = re.compile('"[^"]*"')
NAME = re.compile(r" ?(|[^\W\d][\w./()-]*( [\w./()-]+){0,2}(?<!\.))")


def read_delimited(file: SourceFile) -> Iterator[Block]:
    if not file.head.strip():
        return iter(())
    samples = samples_of(file.head, file.flags.separator)
    named = [
        one for one in samples if one.agreement and header_with(file.flags.text_columns, one.rows) is not None
    ]
    if not named and (layout := _lone_column(file, samples)):
        dialect = Dialect(NO_DELIMITER if file.suffix == ".csv" else "\t")
    else:
        best = (named or samples)[0]
        dialect, layout = best.dialect, _layout(file, best)
    rows = dialect.rows(file.path, file.lines())
    return file.blocks(table_records(file, layout, rows, dialect.delimiter), "row")


def _layout(file: SourceFile, sample: DialectSample) -> TableLayout:
    try:
        return layout_of(file, sample.rows)
    except NoTextColumn as error:
        if file.suffix in TABLE_SUFFIXES or file.flags.text_columns:
            raise
        raise NoTextColumn(f"{error}, or pass --delimiter none if it is prose") from None


def _lone_column(file: SourceFile, samples: list[DialectSample]) -> TableLayout | None:
    """Returns the layout of a table of one column, whose texts may have commas without quotes."""
    lines = file.head.split("\n", 30)[:30]
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    name = lines[first].strip().strip('"')
    columns = [column.strip().casefold() for column in file.flags.text_columns]
    if any(map(_is_even, samples)) or file.flags.separator:
        return None
    if columns == [name.casefold()] and not name.isdecimal():
        return TableLayout(first + 1, [name], [0], True, [])
    is_uneven = samples[0].agreement < 0.6
    return (
        TableLayout(0, ["1"], [0], False, [])
        if file.flags.no_header and columns == ["1"] and is_uneven
        else None
    )


def looks_delimited(head: str) -> bool:
    """Says whether a file whose name does not tell is a table with text in it."""
    head = head[: head.find("\n", SNIFFED_SIZE) + 1] or head
    versions = [list(filter(str.strip, text.split("\n")))[:40] for text in {head, QUOTED.sub("", head)}]
    marks = [
        mark for mark in DELIMITERS if mark in head and any(_recurs_evenly(mark, lines) for lines in versions)
    ]
    return any(_is_even(sample) and _has_text(sample) for mark in marks for sample in samples_of(head, mark))


def _recurs_evenly(mark: str, lines: list[str]) -> bool:
    """Says whether half of the lines have the mark equally often. This quick test spares most prose the
    parsing."""
    counts = Counter(map(str.count, lines, repeat(mark)))
    return any(count and 2 * n_lines >= len(lines) for count, n_lines in counts.items())


def _is_even(sample: DialectSample) -> bool:
    """Says whether nearly all rows have the same number of cells, and not by the chance of a comma in each
    sentence."""
    width, filled = usual_width(sample.rows), list(filter(is_filled, sample.rows))
    rows = [row for row in filled if len(row) == width and sum(map(bool, map(str.strip, row))) > 1]
    n_titles = next((index for index, row in enumerate(filled[:4]) if len(row) == width), 0)
    n_longer = sum(len(row) > width > 2 for row in filled) if sample.dialect.delimiter == "\t" else 0
    if sample.is_broken or len(rows) < 3 or len(rows) + n_longer < 0.9 * (len(filled) - n_titles):
        return False
    pairs = [(row[place - 1], row[place]) for row in rows for place in range(1, width)]
    is_in_numbers = all(a[-1:].isdecimal() and b[:3].isdecimal() and " " in a + b for a, b in pairs)
    has_header = all(map(NAME.fullmatch, rows[0])) and not any(all(map(NAME.fullmatch, r)) for r in rows[1:])
    return sample.dialect.delimiter == "\t" or (
        not is_in_numbers and (has_header or has_typed_column(rows) or sample.is_tight)
    )


def _has_text(sample: DialectSample) -> bool:
    """Without a blank in some cell, tabs may merely part the tokens of a corpus. A tab also follows the
    number or the bullet of a paragraph."""
    if sample.dialect.delimiter != "\t":
        return True
    rows = [filled for row in sample.rows if len(filled := list(filter(str.strip, row))) > 1]
    n_items = sum(bool(LIST_MARK.fullmatch(row[0].strip())) and len(row) == 2 for row in rows)
    return 2 * n_items < len(rows) and any(" " in cell.strip() for row in rows for cell in row)
