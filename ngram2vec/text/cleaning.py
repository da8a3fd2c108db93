"""Raw text or WikiExtractor output to lower-case tokens, a sentence a line."""

import html
import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
MARKUP = re.compile(
    r"</?doc\b[^>]*>"  # WikiExtractor's frame
    r"|</?[a-zA-Z][a-zA-Z0-9]*(?:\s+[\w-]+=(?:\"[^\"<]*\"|[^\s\"<>]+))*\s*/?>"
    r"|\b(?:formula|codice)_\d+\b"  # what it leaves in place of mathematics and code
    r"|\bhttps?://[!-~]+"
)
# Invisible characters inside words: soft hyphens, direction marks, byte order marks, variation selectors.
INVISIBLE = dict.fromkeys([0xAD, 0x200E, 0x200F, 0x2060, 0xFEFF, *range(0xFE00, 0xFE10)])
SPELLING = INVISIBLE | {ord("’"): "'", ord("‐"): "-"}
# These end a sentence wherever they stand; a full stop does only before a blank.
SENTENCE_END = re.compile(r"[!?。؟۔।॥።։။\n]|\.[\"'”»)\]]*\s+")
ABBREVIATION = re.compile(
    r"(?<![\w'])(?:[^\W\d_]|mrs?|ms|dr|prof|st|mt|jr|sr|vs|cf|ca|fig|vol|pp)\Z", re.IGNORECASE
)


class Cleaner:
    """A token is a run of letters, marks and digits of any script. It keeps inner apostrophes, hyphens and
    full stops (don't, left-wing, u.s) and the commas of numbers (1,000)."""

    def __init__(self, characters: bool) -> None:
        # Python's \w lacks combining marks, without which Indic and Arabic words fall apart.
        letter = f"(?:[^\\W_{HAN}]|[{_marks()}\u200c\u200d])"
        start = f"(?=[^\\W_{HAN}])"
        han = f"[{HAN}]" if characters else f"[{HAN}]+"
        self.token = re.compile(f"{start}{letter}+(?:(?:['.-]{start}|(?<=\\d),(?=\\d)){letter}+)*|{han}")

    def clean(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            text = html.unescape(MARKUP.sub(" ", _article_text(line)))
            text = unicodedata.normalize("NFKC", MARKUP.sub(" ", text).translate(SPELLING))
            for sentence in _sentences(text):
                if tokens := self.token.findall(sentence.lower()):
                    yield " ".join(tokens)


def _article_text(line: str) -> str:
    """WikiExtractor's --json writes an article a line."""
    if line.startswith('{"'):
        try:
            return str(json.loads(line)["text"])
        except (ValueError, KeyError, RecursionError):
            pass
    return line


def _sentences(text: str) -> Iterator[str]:
    start, cased = 0, not text.islower()
    for end in SENTENCE_END.finditer(text):
        goes_on = end[0][0] == "." and (
            (cased and text[end.end() : end.end() + 1].islower())
            or ABBREVIATION.search(text, max(0, end.start() - 5), end.start())
        )
        if not goes_on:
            yield text[start : end.start()]
            start = end.end()
    yield text[start:]


def _marks() -> str:
    """The combining marks, as the ranges of a character class."""
    ranges = []
    for is_mark, group in groupby(
        range(sys.maxunicode), lambda code: unicodedata.category(chr(code))[0] == "M"
    ):
        if is_mark:
            codes = list(group)
            ranges.append(f"{chr(codes[0])}-{chr(codes[-1])}")
    return "".join(ranges)
