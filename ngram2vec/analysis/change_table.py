"""The table of changed words: its rows, how they are found, and how they are shown."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import false_discovery_control

from ngram2vec.analysis.context_vectors import ContextVectors
from ngram2vec.analysis.pair_shifts import PairShift
from ngram2vec.analysis.permutation import Movement, movement, random_deals
from ngram2vec.analysis.significance import p_values
from ngram2vec.core.arrays import Array, ranges, unit_rows
from ngram2vec.core.threads import for_each, in_order
from ngram2vec.errors import InputError
from ngram2vec.formats.figures import Plot, colour, short_label
from ngram2vec.formats.spreadsheets import aligned
from ngram2vec.text.tokens import with_blanks

N_NEIGHBOURS, N_CANDIDATES = 5, 20_000
N_SHOWN, N_NEIGHBOURS_SHOWN = 20, 3
LEVEL = 0.05
FEWEST_SHARED = 20


class Change(NamedTuple):
    word: str
    score: float
    p: float
    q: float
    uses: int
    other_uses: int
    neighbours: tuple[str, ...]
    other_neighbours: tuple[str, ...]

    def cells(self, n_neighbours: int = N_NEIGHBOURS) -> list[object]:
        lists = self.neighbours, self.other_neighbours
        return [*self[:-2], *(", ".join(words[:n_neighbours]) for words in lists)]


class ChangeTable(list[Change]):
    """The highest score first. It prints as its top, and then its `pairs`."""

    def __init__(self, rows: Iterable[Change] = (), pairs: Iterable[PairShift] = ()) -> None:
        super().__init__(rows)
        self.pairs = list(pairs)

    def __str__(self) -> str:
        n_changed = sum(row.q < LEVEL for row in self)
        parts = [
            f"{n_changed:,} of {len(self):,} words and phrases differ at q < {LEVEL}",
            aligned(Change._fields, [row.cells(N_NEIGHBOURS_SHOWN) for row in self[:N_SHOWN]]),
        ]
        if self.pairs:
            parts.append(aligned(PairShift._fields, self.pairs))
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return str(self)

    def plot(self) -> Plot:
        top = self[:N_SHOWN]

        def draw(axes: Any) -> None:
            kinds = [(True, f"q < {LEVEL}", colour(0)), (False, "may be chance", "#bbbbbb")]
            for is_found, label, shade in kinds:
                if places := [place for place, row in enumerate(top) if (row.q < LEVEL) == is_found]:
                    axes.barh(places, [top[place].score for place in places], color=shade, label=label)
            axes.set_yticks(range(len(top)), [short_label(row.word) for row in top])
            axes.invert_yaxis()
            axes.set_xlabel("Distance beyond chance")
            axes.legend(frameon=False, loc="lower right")

        return Plot("The words that differ most", 6, 1.2 + 0.22 * len(top), draw)


def require_shared(n_shared: int, min_count: int) -> None:
    if n_shared < FEWEST_SHARED:
        raise InputError(
            f"only {n_shared} words are used {min_count} times and in several places in both corpora, which "
            "is too few to compare them; add more text, or lower --min_count"
        )


def changes(
    surroundings: ContextVectors, counts: Array, min_count: int, seed: int, threads: int
) -> list[Change]:
    """`counts` are each token's in each corpus."""
    text = surroundings.text
    deals, is_shared = random_deals(text.in_first, seed), counts.min(axis=1) >= min_count
    # A word that only one corpus has can still be a neighbour there.
    candidates = [np.flatnonzero(own >= min_count)[:N_CANDIDATES] for own in counts.T]
    ids = np.union1d(np.flatnonzero(is_shared), np.concatenate(candidates))

    def measured(batch: Array) -> list[tuple[Movement | None, Array]]:
        return [
            (
                movement(own, deals, min_count) if is_shared[token] else None,
                np.array([own.where(side[own.blocks]).mean() for side in (text.in_first, ~text.in_first)]),
            )
            for token, own in zip(batch, surroundings.sums(batch), strict=True)
        ]

    found = [
        one for batch in in_order(measured, surroundings.batches(ids), threads, "testing") for one in batch
    ]
    movements = {place: moved for place, (moved, _) in enumerate(found) if moved}
    require_shared(len(movements), min_count)
    tested = np.array(list(movements))
    p = p_values([moved.surprises for moved in movements.values()], counts[ids[tested]].sum(axis=1))
    q, words = false_discovery_control(p), list(map(with_blanks, text.tokens.take(ids).tolist()))
    neighbours = []
    for side, own in enumerate(candidates):
        vectors = np.array([means[side] for _, means in found])
        nearest = _nearest(vectors, tested, np.searchsorted(ids, own), threads)
        neighbours.append([tuple(words[place] for place in row) for row in nearest.tolist()])
    rows = map(
        Change,
        [words[place] for place in movements],
        [moved.score for moved in movements.values()],
        p.tolist(),
        q.tolist(),
        *counts[ids[tested]].T.tolist(),
        *neighbours,
    )
    return sorted(rows, key=lambda row: -row.score)


def _nearest(vectors: Array, queries: Array, candidates: Array, threads: int) -> Array:
    """For each query, the candidates with the highest cosines. All three number the rows of `vectors`."""
    vectors = unit_rows(vectors - vectors[candidates].mean(axis=0))
    candidate_rows = vectors[candidates]

    def batch(lo: int, hi: int) -> Array:
        cosines, nearest = vectors[queries[lo:hi]] @ candidate_rows.T, []
        cosines[queries[lo:hi, None] == candidates] = -np.inf
        for _ in range(N_NEIGHBOURS):
            nearest.append(cosines.argmax(axis=1))
            cosines[np.arange(hi - lo), nearest[-1]] = -np.inf
        return candidates[np.column_stack(nearest)]

    return np.vstack(for_each(batch, ranges(len(queries), 256), threads))
