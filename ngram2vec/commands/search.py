"""Queries to the nearest lines of a file."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.commands.embed import LinesFlags, in_batches
from ngram2vec.core.arrays import Array, DiskArray, inverse, offsets_of, ranges, unit_rows
from ngram2vec.core.command import command
from ngram2vec.core.compression import STANDARD_INPUT
from ngram2vec.core.flags import Read
from ngram2vec.core.folders import files_in
from ngram2vec.core.job import Job
from ngram2vec.core.npy_files import npy_array
from ngram2vec.core.option_specs import QUERY, TOP_NUM, VECTOR_FILE
from ngram2vec.core.threads import for_each, in_order
from ngram2vec.errors import InputError, shown
from ngram2vec.text.decoding import Chunk
from ngram2vec.text.escaping import printable
from ngram2vec.text.tokenizer import SOFT_BREAK
from ngram2vec.text.tokens import Tokens, count_lines
from ngram2vec.vectors.embedding import LineEmbedder, embeddable
from ngram2vec.vectors.neighbours import highest

log = logging.getLogger(__name__)

N_CHECKED_LINES = 8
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
    model = embeddable(Path(flags.model_file), workspace)
    with ThreadPoolExecutor(1) as pool:
        embedding = pool.submit(LineEmbedder, model, flags.pooling, flags.case)
        lines = HeldLines(flags.chunks(model, workspace))
    embedder = embedding.result()
    if flags.vector_file:
        matrix = _stored(Path(flags.vector_file), lines, embedder, job)
    else:
        matrix = workspace.array(np.float32, (embedder.size,))
        for rows in _embedded(lines, embedder, workspace.threads):
            matrix.append(rows)
    for query in flags.query:
        (vector,) = unit_rows(embedder.of_texts([query]))
        if not vector.any():
            log.warning("the model knows no word of %s", shown(query))
        scores = _cosines(matrix, vector, embedder.is_weighted, workspace.threads)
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


def _embedded(lines: HeldLines, embedder: LineEmbedder, threads: int) -> Iterator[Array]:
    batches = (chunk.text for chunk in in_batches(lines.chunks, embedder.size))
    return in_order(embedder, batches, threads, "embedding")


def _stored(path: Path, lines: HeldLines, embedder: LineEmbedder, job: Job) -> DiskArray:
    """A *.npy does not say what it was made from. So some rows are checked, and all if the text or the model
    has been written since."""
    matrix = npy_array(
        job.workspace.enter_context(path.open("rb")), [np.float32], (len(lines), embedder.size)
    )
    stale = InputError(
        f"{path}: does not hold these lines' vectors by this model and --pooling; make it again as *.npy "
        "with `ngram2vec embed`"
    )
    if matrix is None:
        raise stale
    sources = [file for source in job.inputs if source != STANDARD_INPUT for file in files_in(source)]
    if job.reads_a_stream() or max(file.stat().st_mtime for file in sources) > path.stat().st_mtime:
        log.info("%s is older than the text or the model, so all its rows are checked", path)
        start = 0
        for rows in _embedded(lines, embedder, job.workspace.threads):
            if not np.allclose(rows, matrix.view(start, start + len(rows)), atol=1e-4):
                raise stale
            start += len(rows)
    elif len(lines):
        checked = np.linspace(0, len(lines) - 1, N_CHECKED_LINES).astype(int)
        if not np.allclose(embedder.of_texts(lines[row] for row in checked), matrix.take(checked), atol=1e-4):
            raise stale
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
