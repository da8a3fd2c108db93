"""A query's words, and how often each line of a raw text has them. It needs no index, stemmer or model."""

import re
import sys
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import groupby, product
from os.path import commonprefix

import numpy as np

from ngram2vec._kernels import word_search
from ngram2vec.core.arrays import Array, offsets_of
from ngram2vec.text.normalising import normalised
from ngram2vec.text.segmenting import UNSPACED, segmented
from ngram2vec.text.split_lines import SplitLines
from ngram2vec.text.tokenizer import EMOJI, TOKENIZER_VERSION
from ngram2vec.text.tokens import Tokens

SHORTEST_STEM = 4  # letters
UNSPACED_WORD = re.compile(f"[{UNSPACED}]+|[{EMOJI}]")


class QueryWords:
    """Distinct words in lower case, which are ready to be found. Emoji, and the words of scripts without
    blanks, are found wherever they stand."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.is_letter = words, _letters()
        spaced = {word for word in words if self.is_letter[ord(word[0])]}
        spellings = {unicodedata.normalize(form, word) for word in spaced for form in ("NFC", "NFD")}
        prefixes = {(word + "\n")[:SHORTEST_STEM] for word in spellings}
        prefixes.update(word + "\n" for word in words if word not in spaced)
        encoded = [prefix.encode() for prefix in sorted(prefixes, key=len, reverse=True)]
        self.prefixes, self.starts = b"".join(encoded), offsets_of(list(map(len, encoded)))
        self.first_bytes = self._first_bytes(prefixes)

    @classmethod
    def of(cls, query: str) -> "QueryWords":
        """Returns the words of a raw query. A hyphen or an apostrophe ends a word."""
        query = segmented(normalised(query, TOKENIZER_VERSION), with_han=True).replace("İ", "i").lower()
        runs = groupby(query, lambda character: _letters()[ord(character)])
        spaced = ["".join(run) for is_word, run in runs if is_word]
        return cls(list(dict.fromkeys(spaced + UNSPACED_WORD.findall(query))))

    def _first_bytes(self, prefixes: set[str]) -> Array:
        """Returns the kernel's table of the two bytes with which a match can start, in either case."""
        table = np.zeros((256, 256), np.uint8)
        for prefix in prefixes:
            flag = word_search.WORD_START if self.is_letter[ord(prefix[0])] else word_search.ANY_PLACE
            cases = [{letter, letter.upper(), letter.replace("i", "İ")} for letter in prefix[:2]]
            for spelling in product(*cases):
                first, second = "".join(spelling).encode()[:2]
                table[slice(None) if second == ord("\n") else second, first] |= flag
        return table.ravel()

    def occurrences(self, lines: Tokens) -> list[tuple[Array, Array]]:
        """Returns, for each word, the line and the weight of each of its occurrences, in any form."""
        text, offsets = word_search.find_words(
            lines.text, self.prefixes, self.starts, self.first_bytes, self.is_letter
        )
        found, numbers = SplitLines.of(text), np.searchsorted(lines.starts, offsets, "right") - 1
        forms_by_stem = defaultdict(list)
        for index, form in enumerate(unicodedata.normalize("NFC", found.distinct.text.decode()).split()):
            forms_by_stem[form[:SHORTEST_STEM]].append((index, form))
        result = []
        for word in self.words:
            weights = np.zeros(len(found.distinct), np.float32)
            for index, form in forms_by_stem[word[:SHORTEST_STEM]]:
                weights[index] = form_weight(word, form)
            places = np.flatnonzero((weights > 0)[found.ids])
            result.append((numbers[places], weights[found.ids[places]]))
        return result


def form_weight(word: str, form: str) -> float:
    """Returns how much `form` counts as an occurrence of `word`. In place of a stemmer, two words count for
    each other if they share most of their letters from the start, as "heated" and "heating" do. A word with
    a digit matches only itself."""
    if form == word:
        return 1
    stem = commonprefix([word, form])  # noqa: RUF071 (these are not paths)
    share = len(stem) / max(len(word), len(form))
    if len(stem) < SHORTEST_STEM or share <= 0.5 or any(map(str.isdigit, word + form)):
        return 0
    return 0 if UNSPACED_WORD.match(word) else share


@cache
def _letters() -> Array:
    """Returns whether each code point is a letter, a digit or a combining mark of a script with blanks."""
    characters = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    table[:0x2000] = [unicodedata.category(character)[0] == "M" for character in characters[:0x2000]]
    for pattern, value in [(re.compile(r"[^\W_]+"), 1), (UNSPACED_WORD, 0)]:
        for run in pattern.finditer(characters):
            table[slice(*run.span())] = value
    return table
