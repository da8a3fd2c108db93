"""Splits delimited text into rows of cells. Documents and test sets are both read by it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ngram2vec.errors import InputError
from ngram2vec.text.decoding import MAX_UNBROKEN_BYTES

DELIMITERS = ["\t", ";", ",", "|"]  # beside semicolons, a comma may be a decimal one
RARELY_QUOTED = "\t|"
SAMPLE_ROWS = 200
EXCELS_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*\n', re.IGNORECASE)

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None

    def rows(self, path: Path, lines: Iterable[str]) -> Iterator[Row]:
        """Yields the rows of lines that still have their ends."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_UNBROKEN_BYTES))
        return (
            self._rarely_quoted_rows(lines)
            if self.delimiter in RARELY_QUOTED
            else self._quoted_rows(path, lines)
        )

    def cells(self, line: str) -> list[str]:
        """Returns the cells of a line that is a row by itself."""
        if self.quote not in line:
            return line.split(self.delimiter)
        if self.delimiter in RARELY_QUOTED:
            return next(self._rarely_quoted_rows([f"{line}\n"]))[1]
        return next(self._reader([line], strict=False))

    def _reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def _quoted_rows(self, path: Path, lines: Iterable[str]) -> Iterator[Row]:
        """Text after a closing quotation mark, as in `"Stop," she said`, is taken as Excel takes it, but only
        within one line. Over several, it shows that an unclosed quotation mark has swallowed rows."""
        last_line, number = "", 1
        reader = self._reader(last_line := line for line in lines)
        while True:
            try:
                for cells in reader:
                    yield number, cells
                    number = reader.line_num + 1
                return
            except csv.Error as error:
                cells = next(self._reader([last_line], strict=False))
                if reader.line_num > number or cells[-1].endswith("\n"):
                    raise InputError(
                        f"{path}, line {number}: a quotation mark is out of place, or the file is cut off "
                        f"({error}); save the table again"
                    ) from None
                yield number, cells
                number += 1

    def _rarely_quoted_rows(self, lines: Iterable[str]) -> Iterator[Row]:
        """Between tabs or bars, a quotation mark is plain text unless Excel or pandas wrote the file. So it
        quotes a cell only if that gives a row like those above it, and the lines are no such rows as they
        stand. Where both readings fit, the file's earlier quotation marks decide."""
        source, ahead = iter(lines), deque[str]()
        delimiter, opening = self.delimiter, self.delimiter + self.quote
        number, votes_for_quoting = 1, 0
        above: deque[list[str]] = deque(maxlen=3)

        def take_lines(taken: list[str]) -> Iterator[str]:
            yield taken[0]
            while line := ahead.popleft() if ahead else next(source, ""):
                taken.append(line)
                yield line

        while line := ahead.popleft() if ahead else next(source, ""):
            cells, n_lines = line[:-1].split(delimiter), 1
            if line[0] == self.quote or opening in line:
                taken = [line]
                try:
                    quoted = next(self._reader(take_lines(taken)))
                except csv.Error:
                    quoted = []
                if len(taken) == 1 and len(quoted) == len(cells):
                    is_quoted = True
                    votes_for_quoting += any(self.quote in cell for cell in quoted) and '""' in line
                elif not (quoted and _is_like(quoted, above)):
                    is_quoted = bool(quoted) and not _is_like(cells, above)
                    votes_for_quoting -= not is_quoted
                elif len(quoted) > 1 and all(_is_like(one[:-1].split(delimiter), above) for one in taken):
                    is_quoted = votes_for_quoting > 0 or any(self.quote in cell for cell in quoted)
                else:
                    is_quoted = True
                    votes_for_quoting += 1
                if is_quoted:
                    cells, n_lines = quoted, len(taken)
                else:
                    ahead.extendleft(reversed(taken[1:]))
            if len(line) > 1:
                above.append(cells)
            yield number, cells
            number += n_lines


def _is_like(cells: list[str], above: deque[list[str]]) -> bool:
    """Says whether a row is as wide as one of those above it, with numbers where they all have them."""
    if not above:
        return True
    peers = [row for row in above if len(row) == len(cells)]
    return bool(peers) and all(
        cell.isdecimal() or not cell or not all(row[place].isdecimal() for row in peers[-2:])
        for place, cell in enumerate(cells)
    )


@dataclass(frozen=True)
class DialectSample:
    """The first rows that a dialect gives."""

    dialect: Dialect
    rows: list[list[str]]
    is_broken: bool  # by a quotation mark that is out of place
    is_tight: bool  # mostly, no blank follows the delimiter, as one does in prose

    @classmethod
    def of(cls, dialect: Dialect, lines: list[str]) -> "DialectSample":
        rows: list[list[str]] = []
        unread, start, mark = iter(lines), "".join(lines[:SAMPLE_ROWS]), dialect.delimiter
        bare = re.sub('"[^"]*"', '""', start)
        is_tight = mark != "|" and 2 * bare.count(f"{mark} ") < bare.count(mark)
        try:
            rows.extend(cells for _, cells in islice(dialect.rows(Path(), unread), SAMPLE_ROWS))
        except InputError:
            return cls(dialect, rows, any(unread), is_tight)  # the last cell may only be cut off
        return cls(dialect, rows, False, is_tight)

    @property
    def agreement(self) -> float:
        """The share of the rows that have the usual number of cells, if that is several."""
        filled, width = list(filter(is_filled, self.rows)), usual_width(self.rows)
        return sum(len(row) == width for row in filled) / len(filled) if width > 1 else 0


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def usual_width(rows: Iterable[list[str]]) -> int:
    """Returns the commonest number of cells. Of equally common numbers, it is the first above one."""
    widths = Counter(len(row) for row in rows if is_filled(row))
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def samples_of(head: str, delimiter: str | None = None) -> list[DialectSample]:
    """Returns a sample for each dialect that the start of a file may be in, the most even one first."""
    hint = EXCELS_HINT.match(head)
    lines = [f"{line}\n" for line in head.split("\n")[:-1]]
    dialects = []
    for mark in [delimiter] if delimiter else [hint[1]] if hint else DELIMITERS:
        in_single_quotes = re.findall(
            rf"(?:^|{re.escape(mark)} ?)'[^\n]*?'(?=$|{re.escape(mark)})", head[:2000], re.M
        )
        dialects.append(Dialect(mark))
        if len(in_single_quotes) > head.count('"', 0, 2000) / 2 and mark not in RARELY_QUOTED + "'":
            # Where a cell of the first line has them, they are not the text's own.
            is_sure = lines[0].startswith("'") or f"{mark}'" in lines[0]
            dialects.insert(len(dialects) - is_sure, Dialect(mark, "'"))
        if '\\"' in head and mark != "\\":
            dialects.append(Dialect(mark, escape="\\"))
    samples = [DialectSample.of(dialect, lines) for dialect in dialects]
    return sorted(samples, key=_rank)


def _rank(sample: DialectSample) -> tuple[bool, bool, float, bool]:
    """Commas and semicolons occur in text by chance, but a tab in every row does not."""
    is_tabbed = sample.dialect.delimiter == "\t" and all(
        len(row) > 1 for row in sample.rows if is_filled(row)
    )
    return sample.is_broken, not is_tabbed, -sample.agreement, not sample.is_tight
