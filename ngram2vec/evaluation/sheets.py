"""Finds the data in a test set, as its authors published it or as a spreadsheet saved it. The reader of
tables splits the cells. Test sets also have comments, blanks between columns, and rows of a known form."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ngram2vec.core.compression import format_suffix
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.text.decoding import read_lines
from ngram2vec.text.sources.cells import DELIMITERS, Dialect
from ngram2vec.text.sources.tables import columns_named
from ngram2vec.text.sources.workbooks import WORKBOOK_SUFFIXES, first_sheet_lines

log = logging.getLogger(__name__)

MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 10_000
MAX_HEADING_ROWS = 10
SEPARATORS = [*DELIMITERS, " "]
COMMENT = re.compile(r"#(\s|#|$)")
QUOTED_START = re.compile(r'"[^"\s][^"]*" ')

Lines = list[tuple[int, str]]  # those that are not empty, with their numbers
IsData = Callable[[list[str]], bool]


@dataclass(frozen=True)
class SheetRow:
    path: Path
    number: int
    line: str
    cells: list[str]

    def error(self, layout: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.number}: expected '{layout}' but found {shown(self.line)}; if words "
            "have spaces, put tabs between the columns, and if there are other columns, pass --columns"
        )


@dataclass(frozen=True)
class Sheet:
    """`heading` has the rows above the data: a title, a header, or both."""

    path: Path
    separator: str
    heading: list[SheetRow]
    rows: list[SheetRow]
    remarks: list[str]  # on rows that look like data, and were taken for comments

    @property
    def header(self) -> list[str]:
        return [cell.lower() for cell in self.heading[-1].cells] if self.heading else []

    @property
    def usual_width(self) -> int:
        return Counter(len(row.cells) for row in self.rows).most_common(1)[0][0]

    def chosen_columns(self, columns: str, n_wanted: Collection[int]) -> list[int]:
        """Returns the positions that --columns names."""

        def position(name: str) -> int:
            if name.isdecimal() and 0 < int(name) <= MAX_LINE_LENGTH:
                return int(name) - 1
            if not (found := columns_named(self.header, name)):
                raise InputError(
                    f"{self.path}: has no column {name!r}; --columns takes headings, or numbers from 1"
                )
            return found[0]

        names = [name.strip().lower() for name in re.split("[,;]", columns)]
        if len(names) not in n_wanted or len(set(names)) < len(names):
            raise UsageError(
                f"--columns needs {' or '.join(map(str, n_wanted))} different columns for {self.path}"
            )
        return list(map(position, names))

    def log_skipped(self, is_header: IsData) -> None:
        """Logs the headings and comments. Call it when all rows have been read, so that a file of the wrong
        kind gets its error alone."""
        for row in self.heading:
            level = logging.INFO if is_header(row.cells) else logging.WARNING
            log.log(level, "%s, line %d: taken for a heading: %s", self.path, row.number, shown(row.line))
        for remark in self.remarks:
            log.warning("%s", remark)


def filled_lines(path: Path, workspace: Workspace) -> Lines:
    """Returns the lines that are not empty, with their numbers."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, as only a set of analogies may be; name a file in it")
    lines, is_workbook = [], format_suffix(path) in WORKBOOK_SUFFIXES
    for number, line in enumerate(
        first_sheet_lines(path, workspace) if is_workbook else read_lines(path, workspace), 1
    ):
        if number > MAX_LINES or len(line) > MAX_LINE_LENGTH:
            limit = f"{MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
            raise InputError(f"{path}, line {number}: a test set has at most {limit}; is this one?")
        if line.strip() and not line.startswith("```"):  # a fence comes along when a table is copied
            lines.append((number, line.strip(" ")))
    return lines


def best_separator(lines: Lines, is_data: IsData) -> tuple[int, str]:
    """Returns the most of the first lines that a separator turns into data, and that separator."""
    fits = {mark: [is_data(_cells(line, mark) or [""]) for _, line in lines[:200]] for mark in SEPARATORS}
    by_blanks = fits.pop(" ")
    mark, by_mark = max(fits.items(), key=lambda item: sum(item[1]))
    # Split at blanks, a title or a header such as "Word 1, Word 2" may pass for data.
    if any(by_mark) and sum(by_mark) >= max(sum(by_blanks[by_mark.index(True) :]), sum(by_blanks) / 2):
        return sum(by_mark), mark
    return sum(by_blanks), " "


def sheet_of(path: Path, lines: Lines, is_data: IsData, layout: str) -> Sheet:
    _, separator = best_separator(lines, is_data)
    rows, remarks = [], []
    for number, line in lines:
        if not (cells := _cells(line, separator)):
            continue
        if COMMENT.match(cells[0]):
            if is_data(cells):
                remarks.append(f"{path}, line {number}: taken for a comment: {shown(line)}")
        elif line[0] != "#" or is_data(cells):  # a row of data may start with a hashtag
            rows.append(SheetRow(path, number, line, cells))
    fits = [is_data(row.cells) for row in rows]
    first = fits.index(True) if any(fits) else len(rows)
    if first > MAX_HEADING_ROWS or 2 * sum(fits) < max(1, len(rows) - first):
        raise InputError(
            f"{path}: its lines are not like '{layout}'; is it another kind of test set, or does it need "
            "--columns?"
        )
    return Sheet(path, separator, rows[:first], rows[first:], remarks)


def _cells(line: str, separator: str) -> list[str]:
    """Returns the cells of a line, without the empty ones at its end."""
    if separator == " " and not QUOTED_START.match(line):
        return line.split()
    cells = [cell.strip() for cell in Dialect(separator).cells(line)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
