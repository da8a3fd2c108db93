"""Pairs as text and as native files."""

from pathlib import Path

import numpy as np

from ngram2vec.cooccur.pair_source import PairBlock, PairSource
from ngram2vec.cooccur.vocabulary import TokenCounter, Vocabulary
from ngram2vec.core.arrays import Array, DiskArray
from ngram2vec.core.outputs import Output
from ngram2vec.core.threads import in_order
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.formats.native import NativeFile, NativeWriter
from ngram2vec.formats.records import read_records
from ngram2vec.formats.vocabulary_files import corpus_size, load_vocabulary, save_vocabulary
from ngram2vec.text.tokens import join

BLOCK_PAIRS = 1 << 16


def read_pairs(
    path: Path, centres: Vocabulary | None, contexts: Vocabulary | None, workspace: Workspace
) -> PairSource:
    """Ids index the given vocabularies, or else the ones that pairs2vocab would write."""
    damaged = InputError(f"{path}: pairs.npy has ids outside its vocabularies; make the file again")
    if path.is_dir():
        native = NativeFile(path, ["pairs"], workspace)
        stored = native.array("pairs", [np.int32], (None, 2))
        found = [load_vocabulary(native, "centres"), load_vocabulary(native, "contexts")]
        n_tokens = corpus_size(native)
    else:
        stored = workspace.array(np.int32, (2,))
        found, n_tokens = _spool_text(path, stored, workspace), None
    if not len(stored):
        raise InputError(f"{path}: has no pairs; make it with corpus2pairs")
    (centres, centre_ids), (contexts, context_ids) = (
        Vocabulary.ranked(own.tokens, own.counts) if given is None else (given, given.ids_of(own, path))
        for given, own in zip((centres, contexts), found, strict=True)
    )

    def block(index: int, epoch: int) -> PairBlock:
        pairs = stored.read(index * BLOCK_PAIRS, (index + 1) * BLOCK_PAIRS)
        for column, new_ids in zip(pairs.T, (centre_ids, context_ids), strict=True):
            if column.view(np.uint32).max() >= len(new_ids):
                raise damaged
            column[:] = new_ids.take(column)
        if pairs.min() < 0:
            raise damaged
        return pairs, None

    return PairSource(centres, contexts, -(-len(stored) // BLOCK_PAIRS), block, n_tokens=n_tokens)


def _spool_text(path: Path, spool: DiskArray, workspace: Workspace) -> list[Vocabulary]:
    counters = [TokenCounter(), TokenCounter()]
    for records in read_records(path, "centre context", workspace):
        for index, counter in enumerate(counters):
            tokens, ids = records.column(index)
            records.fields[:, index] = counter.add(tokens, np.bincount(ids))[ids]
        spool.append(records.fields)
    return [counter.vocabulary() for counter in counters]


def write_pairs(output: Output, source: PairSource, workspace: Workspace) -> None:
    def pairs(index: int) -> Array:
        return source.block(index, 0)[0]

    def lines(index: int) -> bytes:
        centres, contexts = pairs(index).T
        return join([(source.centres.tokens, centres), (source.contexts.tokens, contexts)])

    if not output.is_native:
        output.write(in_order(lines, range(source.n_blocks), workspace.threads, "writing pairs"))
        return
    with NativeWriter(output, "pairs") as writer:
        save_vocabulary(writer, "centres", source.centres)
        save_vocabulary(writer, "contexts", source.contexts)
        stored = writer.array("pairs", np.int32, (2,))
        for block in in_order(pairs, range(source.n_blocks), workspace.threads, "writing pairs"):
            stored.append(block)
        writer.statistics["pairs"] = len(stored)
