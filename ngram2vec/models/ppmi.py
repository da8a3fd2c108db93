"""Positive pointwise mutual information, a block of rows at a time."""

import logging
from collections.abc import Iterator

import numpy as np

from ngram2vec.data.counts import Counts
from ngram2vec.data.sparse import Rows
from ngram2vec.data.vectors import inverse
from ngram2vec.data.workspace import Workspace
from ngram2vec.parallel import in_order

log = logging.getLogger(__name__)


def ppmi_rows(counts: Counts, workspace: Workspace, *, cds: float, neg: float) -> Iterator[Rows]:
    """max(0, ln R − ln neg), with R = X(w,c) · Σₖ X(·,k)^cds / (X(w,·) · X(·,c)^cds). Zeros are left out."""
    spans = counts.matrix.ranges(workspace.batch(64, 1 << 17))
    column_sums = np.zeros(counts.matrix.n_columns)
    for span in spans:
        rows = counts.rows(*span)
        np.add.at(column_sums, rows.columns, rows.values.astype(np.float64, copy=False))
    smoothed = np.where(column_sums > 0, column_sums**cds, 0)
    column_factors = inverse(smoothed) * (smoothed.sum() / neg)

    def block(span: tuple[int, int]) -> Rows:
        rows = counts.matrix.rows(*span)
        ratios = rows.values * column_factors.take(rows.columns) / rows.spread(rows.sums(rows.values))
        # The margin keeps out a ratio that is 1 but for rounding.
        positive = rows._replace(values=ratios).where(ratios > 1 + 1e-12)
        return positive._replace(values=np.log(positive.values).astype(np.float32))

    empty = True
    for rows in in_order(block, spans, workspace.threads, "weighting"):
        empty &= not len(rows.values)
        yield rows
    if empty:
        log.warning("the PPMI matrix has only zeros; is --neg too high?")
