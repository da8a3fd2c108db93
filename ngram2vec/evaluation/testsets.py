"""Reads similarity and analogy sets, as their authors publish them and as a spreadsheet saves them."""

import csv
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ngram2vec.data.tokens import as_token
from ngram2vec.errors import InputError, shown
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.text.decoding import read_lines

log = logging.getLogger(__name__)

MAX_LINES = 2_000_000
MAX_LINE_LENGTH = 10_000
SEPARATORS = ["\t", ";", ",", "|", " "]
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d\d?)?")
RATING_NAME = re.compile(
    r"simlex-?999|human ?\(mean\)|(gold|mean|average|avg)|(sim(ilarity)?|relatedness|score|rating)s?"
)
NO_RATING = re.compile(r"nan|-?inf(inity)?|n/?a|null|none|[-?]|#\w.*")
WORD_NAME = re.compile(r"(w|word|term)[ _]?[1-4a-d]")


@dataclass(frozen=True)
class SimilaritySet:
    pairs: list[tuple[str, ...]]
    ratings: list[float]


@dataclass(frozen=True)
class AnalogySet:
    questions: list[tuple[str, ...]]
    sections: list[str]  # each question's, or ""

    def by_section(self) -> dict[str, list[int]]:
        """The positions of each named section's questions."""
        found: dict[str, list[int]] = {}
        for index, name in enumerate(self.sections):
            found.setdefault(name, []).append(index)
        found.pop("", None)
        return found


TestSet = SimilaritySet | AnalogySet
Lines = list[tuple[int, str]]  # those that are not empty, with their numbers


@dataclass(frozen=True)
class Row:
    path: Path
    number: int
    line: str
    cells: list[str]

    def error(self, layout: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.number}: expected '{layout}' but found {shown(self.line)}; "
            "remove other columns, and if words have spaces, put tabs between the columns"
        )


def read_similarity(path: Path, workspace: Workspace) -> SimilaritySet:
    return _similarity(path, _lines(path, workspace))


def read_analogies(path: Path, workspace: Workspace) -> AnalogySet:
    return _analogies(path, _lines(path, workspace))


def read_test_set(path: Path, workspace: Workspace) -> TestSet:
    """Of the kind that more of its lines look like."""
    lines = _lines(path, workspace)
    has_ratings = _best_separator(lines, _is_rated)[0] >= _best_separator(lines, _is_analogy)[0]
    return (_similarity if has_ratings else _analogies)(path, lines)


def _is_rated(cells: list[str]) -> bool:
    named = any(RATING_NAME.fullmatch(cell) for cell in cells[2:])
    return not named and any(NUMBER.fullmatch(cell) for cell in cells[2:])


def _names_words(cells: list[str]) -> bool:
    return sum(map(bool, map(WORD_NAME.fullmatch, cells))) >= 2


def _is_section(cells: list[str]) -> bool:
    return cells[0].startswith(":") and (len(cells) != 4 or cells[0] == ":")


def _is_analogy(cells: list[str]) -> bool:
    header = _names_words(cells) or cells == ["a", "a*", "b", "b*"]
    return _is_section(cells) or (len(cells) == 4 and all(cells) and not header)


def _similarity(path: Path, lines: Lines) -> SimilaritySet:
    """Two words and a rating. A header may name other columns; without one, later ones must be numbers."""
    layout = "word word rating"
    heading, rows = _table(path, lines, _is_rated, layout)
    for index, row in enumerate(heading):
        # Data with a faulty rating, which must not pass for a heading.
        if (index and _names_words(heading[index - 1].cells)) or NO_RATING.fullmatch("".join(row.cells[2:3])):
            raise row.error(layout)
    header = heading[-1].cells if heading else []
    words = [index for index, name in enumerate(header) if WORD_NAME.fullmatch(name)]
    words = words if len(words) == 2 else [0, 1]
    named = [index for index, name in enumerate(header) if index not in words and RATING_NAME.fullmatch(name)]
    if len(named) > 1:
        raise InputError(f"{path}, line {heading[-1].number}: several columns could be the rating; keep one")
    rating = named[0] if named else max(words) + 1
    if not named and _names_words(header) and len(header) > rating + 1:
        raise InputError(f"{path}, line {heading[-1].number}: which column is the rating? Name it score")
    pairs, ratings = [], []
    for row in rows:
        cells = row.cells
        if len(cells) <= max(rating, *words) or not NUMBER.fullmatch(cells[rating]):
            raise row.error(layout)
        # A decimal comma between commas, or a number in a phrase, would shift the columns.
        others = cells[rating + 1 :]
        shifted = (
            len(cells) > len(header) if named else len(others) == 1 or not all(map(NUMBER.fullmatch, others))
        )
        if shifted or not all(cells[index] for index in words):
            raise row.error(layout)
        pairs.append(tuple(as_token(cells[index]) for index in words))
        ratings.append(float(cells[rating].replace(",", ".")))
    return SimilaritySet(pairs, ratings)


def _analogies(path: Path, lines: Lines) -> AnalogySet:
    """Four words a line. A line that starts with a colon names a section."""
    layout = "a a* b b*"
    _, rows = _table(path, lines, _is_analogy, layout)
    test, section = AnalogySet([], []), ""
    for row in rows:
        if _is_section(row.cells):
            section = " ".join(row.cells)[1:].strip()
        elif _is_analogy(row.cells):
            test.questions.append(tuple(map(as_token, row.cells)))
            test.sections.append(section)
        else:
            raise row.error(layout)
    if not test.questions:
        raise InputError(f"{path}: has no line like '{layout}'")
    return test


def _lines(path: Path, workspace: Workspace) -> Lines:
    lines = []
    for number, line in enumerate(read_lines(path, workspace), 1):
        if number > MAX_LINES or len(line) > MAX_LINE_LENGTH:
            limit = f"{MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
            raise InputError(f"{path}, line {number}: a test set has at most {limit}; is this one?")
        if line.strip():
            lines.append((number, line.strip(" ")))
    return lines


def _best_separator(lines: Lines, is_data: Callable[[list[str]], bool]) -> tuple[int, str]:
    """How many of the first lines it turns into data, and the separator."""
    fits = {mark: [is_data(_cells(line, mark) or [""]) for _, line in lines[:200]] for mark in SEPARATORS}
    blanks = fits.pop(" ")
    mark, fit = max(fits.items(), key=lambda item: sum(item[1]))
    # Split at blanks, a title or a header such as "Word 1, Word 2" may pass for data.
    if any(fit) and sum(fit) >= max(sum(blanks[fit.index(True) :]), sum(blanks) / 2):
        return sum(fit), mark
    return sum(blanks), " "


def _table(
    path: Path, lines: Lines, is_data: Callable[[list[str]], bool], layout: str
) -> tuple[list[Row], list[Row]]:
    """The lower-cased rows above the data, and the rest."""
    _, separator = _best_separator(lines, is_data)
    rows = [Row(path, number, line, cells) for number, line in lines if (cells := _cells(line, separator))]
    rows = [row for row in rows if not _is_comment(row, is_data)]
    first = next((index for index, row in enumerate(rows) if is_data(row.cells)), None)
    if first is None:
        raise InputError(
            f"{path}: has no line like '{layout}'; has it other columns, or is it the other kind of test set?"
        )
    for row in rows[:first]:
        level = logging.INFO if _names_words(row.cells) else logging.WARNING
        log.log(level, "%s, line %d: taken for a heading: %s", path, row.number, shown(row.line))
    return rows[:first], rows[first:]


def _is_comment(row: Row, is_data: Callable[[list[str]], bool]) -> bool:
    """A row of data may start with a hashtag."""
    if not re.match(r"#(\s|#|$)", row.cells[0]):
        return row.line[0] == "#" and not is_data(row.cells)
    if is_data(row.cells):
        log.warning("%s, line %d: taken for a comment: %s", row.path, row.number, shown(row.line))
    return True


def _cells(line: str, separator: str) -> list[str]:
    if separator == " " and not re.match(r'"[^"\s][^"]*" ', line):
        return line.lower().split()
    cells = [
        cell.strip() for cell in next(csv.reader([line.lower()], delimiter=separator, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells
