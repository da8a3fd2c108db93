"""Raw text to tokens, a sentence a line. Each step takes time in proportion to the text, whatever it
holds."""

import html
import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from ngram2vec._kernels.word_breaks import break_words
from ngram2vec.storage.arrays import Array

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
SOFT_BREAK = "\x1e"  # ends a sentence, but not a line
TAGS = re.compile(
    r"</?(?:doc\b[^<>\n]*+"  # WikiExtractor's frame
    r"|[a-zA-Z][a-zA-Z0-9]*+(?:[ \t]++[\w-]++=(?:\"[^\"<\n]*+\"|[^\s\"<>]++))*+[ \t]*+/?)>"
)
# Each starts with a literal, which is fast to search for, and then looks behind it for a word's border.
LEFTOVERS = [
    re.compile(r"formula_(?<!\wformula_)\d++\b"),  # WikiExtractor's, in place of mathematics and of code
    re.compile(r"codice_(?<!\wcodice_)\d++\b"),
    re.compile(r"http(?<!\whttp)s?://[!-~]+"),
]
ENTITY = re.compile(r"&#?\w{1,32};?")
# Soft hyphens, direction marks, byte order marks and variation selectors.
INVISIBLE = re.compile("[\xad\u200e\u200f\u2060\ufeff\ufe00-\ufe0f]")
# Normalising sorts a run of combining marks in quadratic time. Unicode's stream-safe text has at most 30.
LONG_MARK_RUN = re.compile(r"((?:[^\w\s\0-\x7f]|[\uff9e\uff9f]){30})(?:[^\w\s\0-\x7f]|[\uff9e\uff9f])++")


@dataclass(frozen=True)
class Cleaner:
    """A token is a run of letters, marks and digits of any script. It keeps inner apostrophes, hyphens and
    full stops (don't, left-wing, u.s) and the commas of numbers (1,000)."""

    characters: bool = False

    def clean(self, text: str, *, keep_lines: bool = False) -> bytes:
        """Takes lines that each end with a line feed, and gives UTF-8."""
        text = _without_markup(text)
        if text.isascii():
            return break_words(text, np.zeros(1, np.uint8), False, keep_lines).lower()
        text = "\n".join(line if line.isascii() else _normalised(line) for line in text.split("\n"))
        tokens = break_words(text, _marks(), self.characters, keep_lines)
        # Python lowers the Turkish İ to i and a combining dot.
        return tokens.decode().replace("İ", "i").lower().encode()


def _without_markup(text: str) -> str:
    if '{"' in text:
        text = "\n".join(map(_article_text, text.split("\n")))
    text = TAGS.sub(" ", text)
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", SOFT_BREAK), text)
        text = TAGS.sub(" ", text)
    for pattern in LEFTOVERS:
        text = pattern.sub(" ", text)
    return text


def _article_text(line: str) -> str:
    """WikiExtractor's --json writes an article a line."""
    if line.startswith('{"'):
        with suppress(ValueError, KeyError, RecursionError):
            return str(json.loads(line)["text"]).replace("\n", SOFT_BREAK)
    return line


def _normalised(line: str) -> str:
    line = INVISIBLE.sub("", line).replace("’", "'").replace("‐", "-")
    return unicodedata.normalize("NFKC", LONG_MARK_RUN.sub(r"\1", line))


@cache
def _marks() -> Array:
    """For each character of the first two planes, whether it is a combining mark or a zero-width joiner.
    Indic and Arabic words would fall apart without them."""
    marks = np.array([unicodedata.category(chr(code))[0] == "M" for code in range(0x20000)], np.uint8)
    marks[[0x200C, 0x200D]] = 1
    return marks
