"""Turns the cells of a column into categories: values in their natural order, or periods."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ngram2vec.core.arrays import Array
from ngram2vec.errors import InputError, UsageError, shown

NUMBER = r"-?\d+(?:\.\d+)?"
RANGE = re.compile(rf"({NUMBER}) ?(?:-|\u2013|to) ?({NUMBER})")
YEAR = re.compile(r"(?<![\d+])[12]\d{3}(?!\d)")
# Dates that pass for numbers: 20210304, 202103 and 03.2021.
PACKED_DATE = re.compile(r"([12]\d{3})(?:0[1-9]|1[0-2])(?:[0-3]\d)?|[01]?\d\.([12]\d{3})")
EARLIEST_TIMESTAMP, LATEST_TIMESTAMP = 1e8, 1e11  # in seconds since 1970; a greater number has a finer unit
LONGEST_PERIOD_OF_YEARS = 100


@dataclass(frozen=True)
class Categories:
    """Cell i belongs to names[codes[i]], or to no category if its code is −1. If the categories are numbers
    or periods, `positions` has the place of each on a time line."""

    names: list[str]
    codes: Array
    positions: list[float] | None = None
    length: float = 0  # of a period

    @classmethod
    def of_values(cls, cells: Sequence[str]) -> "Categories":
        """Returns a category for each value. Cells that differ only in case, blanks or a last full stop are
        one value."""
        spellings = {_key(cell): _tidied(cell) for cell in sorted(cells, reverse=True) if _key(cell)}
        numbers = {key: _number(key) for key in spellings}
        is_numeric = not any(map(math.isnan, numbers.values()))
        keys = sorted(spellings, key=lambda key: (numbers[key], key) if is_numeric else _natural_order(key))
        places = {key: place for place, key in enumerate(keys)}
        return cls(
            [spellings[key] for key in keys],
            np.array([places.get(_key(cell), -1) for cell in cells], int),
            [numbers[key] for key in keys] if is_numeric else None,
        )

    @classmethod
    def of_periods(cls, times: Array, length: float) -> "Categories":
        """Returns a category for each period that has a time. Periods start at multiples of their length."""
        bins = np.floor(np.round(times / length, 9))
        found = np.unique(bins[~np.isnan(bins)])
        step = 1 if length % 1 == 0 and not np.nansum(times % 1) else 0

        def name(start: float) -> str:
            end = start + length - step
            return f"{start:.12g}" if end == start else f"{start:.12g}{'-' if step else ' to '}{end:.12g}"

        starts = (found * length).tolist()
        return cls(
            list(map(name, starts)),
            np.where(np.isnan(bins), -1, np.searchsorted(found, bins)),
            starts,
            length,
        )

    def picked(
        self, wanted: str | int | Sequence[str | int], cells: Sequence[str], flag: str
    ) -> "Categories":
        """Returns the wanted categories alone, in the order given. Each is a name, a number that lies in a
        period, or a range of numbers or years."""
        names, codes, starts = [], np.full(len(self.codes), -1), []
        places = {_key(name): place for place, name in enumerate(self.names)}
        times = times_of(cells)
        for value in map(str, [wanted] if isinstance(wanted, str | int) else wanted):
            place = places.get(_key(value))
            if place is None and self.positions:
                offsets = _number(_key(value)) - np.array(self.positions)
                place = next(map(int, np.flatnonzero((offsets >= 0) & (offsets < self.length))), None)
            is_member = np.zeros(len(codes), bool)
            if place is not None:
                is_member = self.codes == place
                names.append(self.names[place])
                starts.append(self.positions[place] if self.positions else math.nan)
            elif ends := RANGE.fullmatch(_key(value)):
                is_member = (float(ends[1]) <= times) & (times <= float(ends[2]))
                names.append(_tidied(value))
                starts.append(float(ends[1]))
            if not is_member.any():
                listed = ", ".join(map(shown, self.names[:20])) + (" and more" if self.names[20:] else "")
                raise InputError(f"--group {shown(value)} has no text; {flag} has {listed}")
            if (codes[is_member] >= 0).any():
                raise UsageError(f"--group {shown(value)} overlaps an earlier group")
            codes[is_member] = len(names) - 1
        return Categories(names, codes, None if np.isnan(starts).any() else starts)

    def without(self, is_dropped: Array) -> "Categories":
        """Returns the other categories."""
        kept = np.flatnonzero(~is_dropped)
        codes = np.where(np.isin(self.codes, kept), np.searchsorted(kept, self.codes), -1)
        return Categories(
            [self.names[i] for i in kept], codes, self.positions and [self.positions[i] for i in kept]
        )


def times_of(cells: Sequence[str], length: float = 1) -> Array:
    """Returns each cell's number, or its year if it is a date, or else NaN. Only the year of a date is read,
    so the order of day and month and the month's language do not matter. Periods of a `length` that is too
    great for years leave all numbers as they are."""
    cells = list(map(_tidied, cells))
    times = np.array(list(map(_number, cells)))
    numeric = np.flatnonzero(~np.isnan(times))
    if length <= LONGEST_PERIOD_OF_YEARS:
        packed = [PACKED_DATE.fullmatch(cells[i]) for i in numeric]
        if all(packed):
            times[numeric] = [int(date[1] or date[2]) for date in packed if date]
        elif np.abs(times[numeric]).max() >= EARLIEST_TIMESTAMP:
            times[numeric] = _years_of(times[numeric])
    for i in np.flatnonzero(np.isnan(times)):
        if year := YEAR.search(cells[i]):
            times[i] = int(year[0])
    return times


def _years_of(timestamps: Array) -> Array:
    """Returns the years of Unix times, which count seconds or, as pandas writes them, thousandths or less."""
    for _ in ("ms", "µs", "ns"):
        if np.abs(timestamps).max() >= LATEST_TIMESTAMP:
            timestamps = timestamps / 1000
    return 1970 + timestamps.astype("datetime64[s]").astype("datetime64[Y]").astype(int)


def check_times(cells: Sequence[str], times: Array, flag: str) -> None:
    """Refuses a cell that has digits but no year. Cells such as "", NA and "undated" count as empty."""
    for cell, time in zip(cells, times, strict=True):
        if math.isnan(time) and any(map(str.isdecimal, cell)):
            raise InputError(
                f"{flag}: {shown(cell)} is neither a number nor a date with a year of four digits, which "
                "--period needs"
            )


def _tidied(cell: str) -> str:
    """Returns the cell with single blanks. A column of whole numbers with gaps comes from pandas as
    1990.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(cell.split()))


def _key(cell: str) -> str:
    return _tidied(unicodedata.normalize("NFKC", cell)).casefold().removesuffix(".")


def _number(cell: str) -> float:
    return float(cell) if re.fullmatch(NUMBER, cell) else math.nan


def _natural_order(key: str) -> tuple[object, ...]:
    """Sorts by year, and then so that "wave 2" comes before "wave 10"."""
    year = YEAR.search(key)
    parts = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", key)]
    return year[0] if year else "", parts, key
