"""Rewrites a corpus so that each of its phrases is one token."""

import numpy as np

from ngram2vec.cooccur.ngrams import Lexicon
from ngram2vec.core.arrays import Array
from ngram2vec.text.decoding import Chunk
from ngram2vec.text.split_lines import SplitLines
from ngram2vec.text.tokens import LINE_START, UNKNOWN, Tokens

WITHIN_PHRASE = b"\x1f"  # a blank, so no token has it


class PhraseJoiner:
    def __init__(self, phrases: Tokens, joiner: str) -> None:
        self.n_phrases, self.order, self.joiner = len(phrases), int(phrases.orders.max(initial=1)), joiner
        self.lexicon = Lexicon.of(phrases, self.order)

    def __call__(self, chunk: Chunk) -> bytes:
        """Returns the chunk with its phrases joined. Each line stays one line, with single blanks."""
        lines = SplitLines.of(chunk.text)
        word_ids = self.lexicon.tokens.find(lines.distinct)
        word_ids[lines.distinct.contain_joiner()] = -1
        tokens = word_ids.view(np.uint32)[lines.ids] & UNKNOWN
        is_filled = np.diff(lines.indptr) > 0
        tokens[lines.indptr[:-1][is_filled]] |= LINE_START

        words = lines.distinct.take(lines.ids)
        text, gaps = np.frombuffer(words.text, np.uint8).copy(), words.starts[1:] - 1
        text[gaps] = ord(" ")
        text[gaps[self._joined_to_next(tokens)]] = ord(WITHIN_PHRASE)
        text[gaps[lines.indptr[1:][is_filled] - 1]] = ord("\n")
        text = np.insert(text, words.starts[lines.indptr[:-1][~is_filled]], ord("\n"))
        return text.tobytes().replace(WITHIN_PHRASE, self.joiner.encode())

    def _joined_to_next(self, tokens: Array) -> list[int]:
        """Returns the positions that are joined to the next word. Of two phrases that overlap, the earlier is
        joined, and of two that start together the longer."""
        lengths = np.zeros(len(tokens), np.int8)
        for length, ids in enumerate(self.lexicon.index.spans(tokens, self.order), 1):
            lengths[(ids >= 0) & (ids < self.n_phrases)] = length
        starts, joined, first_free = np.flatnonzero(lengths), list[int](), 0
        for start, length in zip(starts.tolist(), lengths[starts].tolist(), strict=True):
            if start >= first_free:
                first_free = start + length
                joined += range(start, first_free - 1)
        return joined
