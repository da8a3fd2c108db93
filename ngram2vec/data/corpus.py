"""A corpus as integers. Its text is read once; further passes read the spool."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ngram2vec._kernels.tokens import TokenTable, relabel, tally
from ngram2vec.data.arrays import Array, DiskArray
from ngram2vec.data.text import Chunk, read_chunks
from ngram2vec.data.tokens import LINE_START, Tokens
from ngram2vec.data.vocabulary import Vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.parallel import in_order


def read_corpus(path: Path, workspace: Workspace) -> Iterator[tuple[Vocabulary, Array]]:
    """For each chunk, its own small vocabulary, and its tokens as ids into that with LINE_START flags.

    Empty lines leave no trace, so a token's index in the corpus does not depend on them.
    """
    at_line_start, empty = True, True
    chunks = read_chunks(path, workspace, whole_lines=False)
    for vocabulary, tokens, ends_line in in_order(_split, chunks, workspace.threads, f"reading {path.name}"):
        if len(tokens):
            if at_line_start:
                tokens[0] |= LINE_START
            at_line_start, empty = False, False
            yield vocabulary, tokens
        at_line_start |= ends_line
    if empty:
        raise InputError(f"{path}: has no tokens; a corpus is text with blanks between its words")


def _split(chunk: Chunk) -> tuple[Vocabulary, Array, bool]:
    table = TokenTable(len(chunk.text) // 100)
    tokens, ends_line = table.split(chunk.text, unicode_blanks=True)
    counts = np.zeros(len(table), np.int64)
    tally(tokens, counts)
    return Vocabulary(Tokens(table.text()), counts), tokens, ends_line


def spool_corpus(path: Path, known: Tokens, workspace: Workspace) -> tuple[DiskArray, Array]:
    """The corpus as ids into `known`, and how often each of those occurs as a word."""
    spool, counts = workspace.array(np.uint32), np.zeros(len(known) + 1, np.int64)
    for vocabulary, tokens in read_corpus(path, workspace):
        ids = known.find(vocabulary.tokens)
        ids[vocabulary.tokens.contain_joiner()] = -1
        counts[ids] += vocabulary.counts
        relabel(tokens, ids)
        spool.append(tokens)
    return spool, counts[:-1]
