"""Queries to the nearest lines of a file."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.commands.embed import LinesFlags, SourceDigest, in_batches
from ngram2vec.core.arrays import Array, DiskArray, inverse, offsets_of, ranges, unit_rows
from ngram2vec.core.command import command
from ngram2vec.core.flags import Read, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.npy_files import npy_array, npy_note
from ngram2vec.core.option_specs import QUERY, TOP_NUM, VECTOR_FILE
from ngram2vec.core.threads import for_each, in_order
from ngram2vec.errors import InputError, shown
from ngram2vec.text.decoding import Chunk
from ngram2vec.text.documents import Documents
from ngram2vec.text.escaping import printable
from ngram2vec.text.tokenizer import SOFT_BREAK
from ngram2vec.text.tokens import Tokens, count_lines
from ngram2vec.vectors.embedding import LinePooler
from ngram2vec.vectors.neighbours import highest
from ngram2vec.vectors.reading import read_dense

log = logging.getLogger(__name__)

SCORED_VALUES = 1 << 23  # in a block


@dataclass(frozen=True, kw_only=True)
class SearchFlags(LinesFlags):
    query: Annotated[str | Iterable[str], QUERY] = ()
    vector_file: Annotated[Read | None, VECTOR_FILE] = None
    top_num: Annotated[int, TOP_NUM] = 10


@dataclass(frozen=True)
class Match:
    """`line` counts from 1, on through all files. In a table it counts the rows of data."""

    line: int
    score: float
    text: str


@dataclass(frozen=True)
class Matches:
    query: str
    lines: list[Match]

    def __str__(self) -> str:
        rows = [f"{match.line:>9}  {match.score:6.3f}  {match.text}" for match in self.lines]
        return "\n".join(map(printable, [f"{self.query}:", *rows]))


@command(SearchFlags)
def search(flags: SearchFlags, job: Job) -> Iterator[Matches]:
    """Lists the lines that are nearest in meaning to each query, with their numbers and cosines. Without
    --query it prompts until EXIT. With the *.npy that `embed` wrote for these lines as --vector_file, it
    does not embed them again.

    Example: ngram2vec search --model_file m.n2v --corpus_file reviews.csv --text_column review --query "slow
    delivery"
    """
    workspace = job.workspace
    model, sources = read_dense(Path(flags.model_file), workspace, flags.case), SourceDigest(flags)
    with ThreadPoolExecutor(1) as pool:
        preparing = pool.submit(model.pooler, flags.pooling)
        lines = HeldLines(
            sources.of(Documents.of_files(paths_in(flags.corpus_file), flags, workspace).chunks())
        )
    pooler = preparing.result()
    if flags.vector_file:
        matrix = _stored(Path(flags.vector_file), lines, pooler, sources.hex(), job)
    else:
        matrix = workspace.array(np.float32, (pooler.size,))
        for rows in _embedded(lines, pooler, workspace.threads):
            matrix.append(rows)
    for query in flags.query:
        (vector,) = unit_rows(pooler.embed([query]))
        if not vector.any():
            log.warning("the model knows no word of %s", shown(query))
        scores = _cosines(matrix, vector, pooler.is_weighted, workspace.threads)
        best = highest(scores, flags.top_num).tolist()
        yield Matches(query, [Match(row + 1, float(scores[row]), lines[row]) for row in best])


class HeldLines:
    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self.chunks = list(chunks)
        self.first_rows = offsets_of([count_lines(chunk.text) for chunk in self.chunks])
        self._indexed = cache(lambda number: Tokens(self.chunks[number].text))

    def __len__(self) -> int:
        return int(self.first_rows[-1])

    def __getitem__(self, row: int) -> str:
        number = int(np.searchsorted(self.first_rows, row, "right")) - 1
        return self._indexed(number)[row - self.first_rows[number]].replace(SOFT_BREAK, " ")


def _embedded(lines: HeldLines, pooler: LinePooler, threads: int) -> Iterator[Array]:
    batches = (chunk.text for chunk in in_batches(lines.chunks, pooler.size))
    return in_order(pooler, batches, threads, "embedding")


def _stored(path: Path, lines: HeldLines, pooler: LinePooler, digest: str, job: Job) -> DiskArray:
    """Returns the vectors that `embed` stored. Unless their digest is that of these lines and this model,
    every row is computed again and compared."""
    file = job.workspace.enter_context(path.open("rb"))
    matrix = npy_array(file, [np.float32], (len(lines), pooler.size))
    stale = InputError(
        f"{path}: does not hold these lines' vectors by this model and --pooling; make it again as *.npy "
        "with `ngram2vec embed`"
    )
    if matrix is None:
        raise stale
    if npy_note(file) != digest:
        log.info(
            "%s was made from another text or model, or by another program, so all its rows are checked", path
        )
        start = 0
        for rows in _embedded(lines, pooler, job.workspace.threads):
            if not np.allclose(rows, matrix.view(start, start + len(rows)), atol=1e-4):
                raise stale
            start += len(rows)
    return matrix


def _cosines(matrix: DiskArray, vector: Array, are_units: bool, threads: int) -> Array:
    """NaN for a line that has no vector."""

    def block(lo: int, hi: int) -> Array:
        rows = matrix.view(lo, hi)
        products = rows @ vector
        if not are_units:
            products *= inverse(np.sqrt(np.einsum("ij,ij->i", rows, rows)))
        zeros = np.flatnonzero(products == 0)
        products[zeros[~rows[zeros].any(axis=1) | ~vector.any()]] = np.nan
        return products

    return np.concatenate(
        [
            np.empty(0, np.float32),
            *for_each(block, ranges(len(matrix), SCORED_VALUES // len(vector)), threads),
        ]
    )
