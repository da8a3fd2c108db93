"""Joins the lines of a hard-wrapped paragraph, and the words that were divided at their ends."""

import re
from itertools import pairwise

from ngram2vec.text.segmenting import UNSPACED, has_blanks_between_words

HYPHENS = "-‐"
DIVISION_SIGNS = (
    "\xad¬⸗"  # these only ever divide a word; OCR and transcriptions of Fraktur have the last two
)
WORD = re.compile(r"\w+(?:[-‐]\w+)*")
UNSPACED_BORDER = re.compile(f"[{UNSPACED}\u3001-\u303f\uff01-\uff65]{{2}}")
# Compounds that start or end with one of these are written with a hyphen, in English or in French.
FIRST_PARTS = re.compile(
    "well|ill|self|half|quasi|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|peut|vingt|demi|celui|ceux"
)
LAST_PARTS = re.compile(
    "known|based|called|class|century|looking|hearted|natured|humou?red|tempered|fashioned|minded|haired|eyed"
    "|shaped|sized|owned|related|il|ils|elles?|vous|nous|moi|toi|lui|là|mêmes?"
)
SUFFIXES = re.compile("ish(?:ly|ness)?|less(?:ly|ness)?|ness(?:es)?|ings?|ed|way|us.*|ington")
GERMAN_CONJUNCTIONS = {"und", "oder", "bzw", "sowie"}  # as in Ein- und Ausgang


def join_wrapped_lines(paragraph: str) -> str:
    """Returns the paragraph as one line. A word that was divided at a line's end is whole again, while a
    compound keeps its hyphen. No blank is put inside Chinese, Japanese or Thai."""
    lines = [line for line in map(str.strip, paragraph.split("\n")) if line]
    if paragraph.isascii() and not any(line[-1] == "-" for line in lines):
        return " ".join(lines)
    words = set(WORD.findall(paragraph.lower())) if any(line[-1] in HYPHENS for line in lines) else set()
    is_spaced = has_blanks_between_words(paragraph)
    joined = [_line_before(line, following, words, is_spaced) for line, following in pairwise(lines)]
    return "".join(joined + lines[-1:])


def _line_before(line: str, following: str, words: set[str], is_spaced: bool) -> str:
    """Returns the line with the end that joins it to the following one."""
    if line[-1] in HYPHENS + DIVISION_SIGNS:
        reversed_start, end = WORD.match(line[-2::-1]), WORD.match(following)
        if reversed_start and end and end[0] not in GERMAN_CONJUNCTIONS:
            is_compound = line[-1] in HYPHENS and _is_compound(reversed_start[0][::-1], end[0], words)
            return line if is_compound else line[:-1]
    return line if not is_spaced and UNSPACED_BORDER.match(line[-1] + following[0]) else line + " "


def _is_compound(start: str, end: str, words: set[str]) -> bool:
    """Returns whether a hyphen belongs between two parts. The paragraph's other `words` are asked first."""
    has_inner_capital = end[0].isupper() and not (start + end).isupper()
    start, end = start.lower(), end.lower()
    if f"{start}-{end}" in words or start + end in words:
        return f"{start}-{end}" in words
    # Typesetters divide a compound at its own hyphens, and never leave one letter alone.
    if has_inner_capital or not (start + end).isalpha() or 1 in (len(start), len(end)):
        return True
    if FIRST_PARTS.fullmatch(start):
        return not SUFFIXES.fullmatch(end)
    return bool(LAST_PARTS.fullmatch(end)) and start not in ("un", "re", "de", "sub", "out")
