"""Raw text to tokens, a sentence a line. Each step takes time in proportion to the text, whatever it
holds."""

import html
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated

import numpy as np

from ngram2vec._kernels.word_breaks import break_words
from ngram2vec.data.cleaning_rules import CleaningRules
from ngram2vec.errors import InputError, UsageError
from ngram2vec.job.flags import About, FlagGroup
from ngram2vec.runtime.threads import in_order
from ngram2vec.storage.arrays import Array

log = logging.getLogger(__name__)

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HAN_RUN = re.compile(f"[{HAN}]{{2,1000}}")
LONG_HAN_RUNS = re.compile(f"[{HAN}\u3040-\u30ff]{{5,}}")
UNSEGMENTED_SHARE = 0.2  # of the characters
SOFT_BREAK = "\x1e"  # ends a sentence, but not a line
TAGS = re.compile(
    r"</?(?:doc\b[^<>\n]*+"  # WikiExtractor's frame
    r"|[a-zA-Z][a-zA-Z0-9]*+(?:[ \t]++[\w-]++=(?:\"[^\"<\n]*+\"|[^\s\"<>]++))*+[ \t]*+/?)>"
)
# Each comes with a character that it needs. It starts with a literal, which is fast to search for, and then
# looks behind it for a word's border.
LEFTOVERS = [
    ("_", re.compile(r"formula_(?<!\wformula_)\d++\b")),  # WikiExtractor's, in place of mathematics
    ("_", re.compile(r"codice_(?<!\wcodice_)\d++\b")),  # and of code
    ("/", re.compile(r"http(?<!\whttp)s?://[!-~]+")),
]
ENTITY = re.compile(r"&#?\w{1,32};?")
# Soft hyphens, direction marks, byte order marks and variation selectors.
INVISIBLE = re.compile("[\xad\u200e\u200f\u2060\ufeff\ufe00-\ufe0f]")
# Normalising sorts a run of combining marks in quadratic time. Unicode's stream-safe text has at most 30.
LONG_MARK_RUN = re.compile(r"((?:[^\w\s\0-\x7f]|[\uff9e\uff9f]){30})(?:[^\w\s\0-\x7f]|[\uff9e\uff9f])++")


@dataclass(frozen=True, kw_only=True)
class CleaningFlags(FlagGroup):
    tokenized: Annotated[bool, About("The text has blanks between its tokens already; do not clean it.")] = (
        False
    )
    keep_case: Annotated[bool, About("Do not put the text in lower case.")] = False
    characters: Annotated[bool, About("Make each Chinese character a token.")] = False
    segment: Annotated[bool, About("Split Chinese into words. It needs the package's `segment` extra.")] = (
        False
    )

    def check(self) -> None:
        if self.tokenized and (self.segment or self.characters):
            raise UsageError(
                "--tokenized text is not split any further; leave out that, or --segment and --characters"
            )
        if self.segment and self.characters:
            raise UsageError("--segment and --characters contradict each other; pass one")
        if self.segment:
            _segmenter()

    @property
    def rules(self) -> CleaningRules:
        return CleaningRules(self.tokenized, self.keep_case, self.characters, self.segment)


def clean_text(text: str, rules: CleaningRules, *, keep_lines: bool = False) -> bytes:
    """Takes lines that each end with a line feed, and gives UTF-8.

    A token is a run of letters, marks and digits of any script. It keeps inner apostrophes, hyphens and full
    stops (don't, left-wing, u.s) and the commas of numbers (1,000).
    """
    if rules.tokenized:
        return text.replace(SOFT_BREAK, " " if keep_lines else "\n").encode(errors="replace")
    text = _without_markup(text)
    if text.isascii():
        tokens = break_words(text, np.zeros(1, np.uint8), False, keep_lines)
        return tokens if rules.keep_case else tokens.lower()
    text = "\n".join(line if line.isascii() else _normalised(line) for line in text.split("\n"))
    words = break_words(text, _marks(), rules.characters, keep_lines).decode()
    if rules.segment:
        words = HAN_RUN.sub(lambda run: " ".join(_segmenter()(run[0])), words)
    # Python lowers the Turkish İ to i and a combining dot.
    return (words if rules.keep_case else words.replace("İ", "i").lower()).encode()


def cleaned_blocks(
    blocks: Iterable[str], rules: CleaningRules, threads: int, *, keep_lines: bool = False
) -> Iterator[bytes]:
    """It warns once of text that has no blanks between its words."""
    has_warned = rules.segment or rules.characters
    for block in in_order(
        partial(clean_text, rules=rules, keep_lines=keep_lines), blocks, threads, "cleaning"
    ):
        sample = "" if has_warned else block[:10_000].decode(errors="ignore")
        if sum(map(len, LONG_HAN_RUNS.findall(sample))) > UNSEGMENTED_SHARE * len(sample):
            log.warning(
                "the text has no blanks between its words, so whole clauses become tokens; for Chinese "
                "pass --segment"
            )
            has_warned = True
        yield block


@cache
def _segmenter() -> Callable[[str], list[str]]:
    try:
        import rjieba
    except ImportError:
        raise InputError(
            "splitting Chinese into words needs rjieba; install the package's `segment` extra"
        ) from None
    return rjieba.cut


def _without_markup(text: str) -> str:
    if "<" in text:  # this search is ten times as fast as the pattern's
        text = TAGS.sub(" ", text)
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\n", SOFT_BREAK), text)
        text = TAGS.sub(" ", text)
    for sign, pattern in LEFTOVERS:
        if sign in text:
            text = pattern.sub(" ", text)
    return text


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
