"""Tokens with their counts. A token's id is its position."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngram2vec._kernels.tokens import TokenTable
from ngram2vec.data.arrays import Array
from ngram2vec.data.native import NativeFile, NativeWriter
from ngram2vec.data.outputs import Output
from ngram2vec.data.records import read_records
from ngram2vec.data.text import shown
from ngram2vec.data.tokens import Tokens, join, numerals
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.parallel import ranges

FROM_ANOTHER_RUN = "the vocabulary is from another run, or one of the files is cut off"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    tokens: Tokens
    counts: Array
    path: Path | None = None  # for messages

    @classmethod
    def ranked(cls, tokens: Tokens, counts: Array) -> tuple["Vocabulary", Array]:
        """The tokens with a count, by count descending and then by token; and each one's new id, or −1."""
        order = tokens.ranked(counts, np.flatnonzero(counts))
        new_ids = np.full(len(tokens), -1, np.int32)
        new_ids[order] = np.arange(len(order))
        return cls(tokens.take(order), counts[order]), new_ids

    @classmethod
    def concatenated(cls, parts: list["Vocabulary"]) -> "Vocabulary":
        counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
        return cls(Tokens(b"".join(part.tokens.text for part in parts)), counts)

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, ids: Array) -> "Vocabulary":
        return Vocabulary(self.tokens.take(ids), self.counts[ids])

    def ids_of(self, found: "Vocabulary", source: Path) -> Array:
        """The id here of each token that `source` holds. Both must have the same counts."""
        ids = self.tokens.find(found.tokens)
        if (unknown := np.flatnonzero((ids < 0) & (found.counts > 0))).size:
            token = shown(found.tokens[unknown[0]])
            raise InputError(f"{source}: has {token}, which {self.path} lacks; {FROM_ANOTHER_RUN}")
        totals = np.zeros(len(self), np.int64)
        totals[ids[ids >= 0]] = found.counts[ids >= 0]
        self.check_totals(totals, totals == self.counts, source)
        return ids

    def check_totals(self, totals: Array, agree: Array, source: Path) -> None:
        if not agree.all():
            at = int(np.argmin(agree))
            raise InputError(
                f"{source}: counts {shown(self.tokens[at])} {totals[at]:,.15g} times, but {self.path} says "
                f"{self.counts[at]:,}; {FROM_ANOTHER_RUN}"
            )

    def save(self, writer: NativeWriter, name: str) -> None:
        writer.save_tokens(name, self.tokens)
        writer.save(f"{name}_counts", self.counts)

    @classmethod
    def load(cls, native: NativeFile, name: str) -> "Vocabulary":
        tokens = native.tokens(name)
        counts = native.load(f"{name}_counts", np.int64, len(tokens))
        if counts.min() < 0 or not counts.any():
            raise native.damaged(f"{name}_counts.npy")
        return cls(tokens, counts, native.path)


def check_same_tokens(given: Vocabulary | None, tokens: Tokens, source: Path) -> None:
    """For a vocabulary that is passed beside a file that names its own tokens."""
    if given is not None and given.tokens != tokens:
        raise InputError(f"{source}: its tokens are not those of {given.path}; {FROM_ANOTHER_RUN}")


def read_vocabulary(path: Path, workspace: Workspace) -> Vocabulary:
    if path.is_dir():
        return Vocabulary.load(NativeFile(path, ["vocabulary"], workspace), "tokens")
    whole = Vocabulary.concatenated(
        [
            Vocabulary(part.tokens.take(part.fields[:, 0]), part.counts(1, whole=True).astype(np.int64))
            for part in read_records(path, "token count", workspace)
        ]
    )
    if not whole.counts.any():
        raise InputError(f"{path}: has no tokens; make it with corpus2vocab or pairs2vocab")
    if whole.tokens.has_repeats():
        ((token, times),) = Counter(whole.tokens.tolist()).most_common(1)
        raise InputError(f"{path}: lists {shown(token)} {times} times; a vocabulary has each token once")
    return Vocabulary(whole.tokens, whole.counts, path)


def write_vocabulary(output: Output, vocabulary: Vocabulary) -> None:
    if output.is_native:
        with NativeWriter(output, "vocabulary") as writer:
            vocabulary.save(writer, "tokens")
            orders = vocabulary.tokens.orders
            writer.statistics["tokens_by_order"] = np.bincount(orders)[1:].tolist()
            writer.statistics["occurrences_of_words"] = int(vocabulary.counts[orders == 1].sum())
        return
    output.write(
        join([(vocabulary.tokens, np.arange(lo, hi)), numerals(vocabulary.counts[lo:hi])])
        for lo, hi in ranges(len(vocabulary), 1 << 16)
    )


class TokenCounter:
    """Running counts of tokens, which are numbered in order of arrival."""

    def __init__(self) -> None:
        self.table = TokenTable()
        self.counts = np.zeros(0, np.int64)

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + self.counts.nbytes

    def add(self, tokens: Tokens, counts: Array) -> Array:
        """Returns the tokens' ids."""
        ids = tokens.add_to(self.table)
        if len(self.table) > len(self.counts):
            self.counts = np.concatenate([self.counts, np.zeros(len(self.table), np.int64)])
        np.add.at(self.counts, ids, counts)
        return ids

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(Tokens(self.table.text()), self.counts[: len(self.table)])
