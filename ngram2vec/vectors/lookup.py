"""The one way to find what a user typed among a file's tokens."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from ngram2vec._kernels.token_table import TokenTable
from ngram2vec.core.arrays import Array
from ngram2vec.text.tokens import JOINER, Tokens, as_token

# The values of --case, and the rule of `distance` and `Vectors` without it.
CASE_RULES = {
    "fold": "upper and lower case are the same, and the most frequent spelling stands for all",
    "lower": "test words are lower-cased; the vectors' tokens are not",
    "keep": "case must match",
    "typed": "as typed, or else in lower case",
}


class _Keys:
    """Finds the first of the tokens that have a key."""

    def __init__(self, keys: Tokens) -> None:
        self.table = TokenTable(len(keys))
        self.key_ids = keys.add_to(self.table)
        # With a last entry for the id −1.
        self.first_tokens = np.append(np.unique(self.key_ids, return_index=True)[1], -1)

    def find(self, keys: Tokens) -> Array:
        return self.first_tokens[self.table.ids(keys.text, keys.starts)]


def _folded(tokens: Tokens) -> Tokens:
    """To upper case, as gensim does it."""
    return Tokens(tokens.text.decode().upper().encode())


def _lowered(tokens: Tokens) -> Tokens:
    return Tokens(tokens.text.decode().lower().encode())


def _with_one_joiner(tokens: Tokens) -> Tokens:
    return Tokens(tokens.text.replace(JOINER.encode(), b"_"))


class Lookup:
    """A query is tried with its words joined as they were typed, where a blank stands for @$. Then a blank,
    _ and @$ all stand for each other. Its tables are built when they are first needed."""

    def __init__(self, tokens: Tokens, case: str) -> None:
        self.tokens, self.case = tokens, case

    @cached_property
    def _cased_tokens(self) -> Tokens:
        return _folded(self.tokens) if self.case == "fold" else self.tokens

    @cached_property
    def _by_folded(self) -> _Keys:
        return _Keys(self._cased_tokens)

    @cached_property
    def _by_any_joiner(self) -> _Keys:
        return _Keys(self.loose_keys)

    @cached_property
    def loose_keys(self) -> Tokens:
        """Each token in a spelling that is the same for all that this rule takes for one."""
        return _with_one_joiner(self._cased_tokens)

    @property
    def representatives(self) -> Array:
        """For each token, the one that is found for it: itself, unless an earlier one differs only in
        case."""
        if self.case != "fold":
            return np.arange(len(self.tokens))
        return self._by_folded.first_tokens[self._by_folded.key_ids]

    def find(self, queries: Iterable[str]) -> Array:
        """The id of each, or −1."""
        spelt = [as_token(query) for query in queries]
        ids, filled = np.full(len(spelt), -1, np.int32), np.flatnonzero([bool(token) for token in spelt])
        ids[filled] = self.find_tokens(Tokens.of(filter(None, spelt)))
        return ids

    def find_one(self, query: str) -> int:
        return int(self.find([query])[0])

    def find_tokens(self, queries: Tokens) -> Array:
        if self.case == "fold":
            return self._find(_folded(queries), self._by_folded.find)
        ids = self._find(_lowered(queries) if self.case == "lower" else queries, self.tokens.find)
        if self.case == "typed" and (missing := np.flatnonzero(ids < 0)).size:
            ids[missing] = self._find(_lowered(queries.take(missing)), self.tokens.find)
        return ids

    def _find(self, queries: Tokens, find_as_joined: Callable[[Tokens], Array]) -> Array:
        ids = find_as_joined(queries).astype(np.int32)
        if b"_" not in queries.text and JOINER.encode() not in queries.text:
            return ids
        missing = np.flatnonzero(ids < 0)
        loose = _with_one_joiner(queries.take(missing))
        if b"_" in loose.text:
            ids[missing] = self._by_any_joiner.find(loose)
        return ids
