"""Raw text to tokens, a sentence a line. Each step takes time in proportion to the text, whatever it
holds."""

import html
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from typing import Annotated, Any

import numpy as np

from ngram2vec._kernels.word_breaks import break_words
from ngram2vec.core.arrays import Array
from ngram2vec.core.flags import FlagGroup, Option
from ngram2vec.core.threads import in_order
from ngram2vec.errors import InputError, UsageError

log = logging.getLogger(__name__)

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HAN_RUN = re.compile(f"[{HAN}]{{2,1000}}")
LONG_HAN_RUNS = re.compile(f"[{HAN}\u3040-\u30ff]{{5,}}")
UNSEGMENTED_SHARE = 0.2  # of the characters
TOKENIZER_VERSION = 1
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


VERSION = Option(
    "The version of the rules of cleaning. Name an earlier one to match the corpus of a stored model.",
    (1, TOKENIZER_VERSION),
)


@dataclass(frozen=True)
class Tokenizer:
    """The rules by which raw text becomes tokens. A model stores them, so that it treats a query as it
    treated its corpus."""

    tokenized: bool = False  # then text is only split at its blanks
    keep_case: bool = False
    characters: bool = False
    segment: bool = False
    version: int = TOKENIZER_VERSION

    @property
    def lowers(self) -> bool:
        return not (self.keep_case or self.tokenized)

    def clean(self, text: str, *, keep_lines: bool = False) -> bytes:
        """Returns the tokens of some lines as UTF-8, with a sentence on each line. With `keep_lines`, each
        line of the text stays one line."""
        return _clean_text(text, self, keep_lines=keep_lines)

    def flag_values(self) -> dict[str, Any]:
        """Returns the values of `TokenizerFlags` that give this tokenizer."""
        values = asdict(self)
        return {"tokenizer_version": values.pop("version"), **values}

    def tokens(self, text: str) -> list[str]:
        """Returns the tokens of one text."""
        return self.clean(text + "\n").decode().split()


@dataclass(frozen=True, kw_only=True)
class TokenizerFlags(FlagGroup):
    tokenized: Annotated[bool, Option("The text has blanks between its tokens already; do not clean it.")] = (
        False
    )
    keep_case: Annotated[bool, Option("Do not put the text in lower case.")] = False
    characters: Annotated[bool, Option("Make each Chinese character a token.")] = False
    segment: Annotated[bool, Option("Split Chinese into words. It needs the package's `segment` extra.")] = (
        False
    )

    tokenizer_version: Annotated[int, VERSION] = TOKENIZER_VERSION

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
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(
            self.tokenized, self.keep_case, self.characters, self.segment, self.tokenizer_version
        )


def _clean_text(text: str, rules: Tokenizer, *, keep_lines: bool = False) -> bytes:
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
    blocks: Iterable[str], rules: Tokenizer, threads: int, *, keep_lines: bool = False
) -> Iterator[bytes]:
    """It warns once of text that has no blanks between its words."""
    has_warned = rules.segment or rules.characters
    for block in in_order(partial(rules.clean, keep_lines=keep_lines), blocks, threads, "cleaning"):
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
