"""The plots of a comparison, as SVG whose labels are text."""

import io
import warnings
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from ngram2vec.evaluation.comparison.scores import Score
from ngram2vec.evaluation.comparison.tables import MEASURES
from ngram2vec.storage.arrays import Array
from ngram2vec.text.escaping import printable

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ngram2vec",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LABEL_LENGTH = 28


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= LABEL_LENGTH else "…" + text[1 - LABEL_LENGTH :]


def _plot(title: str, width: float, height: float, draw: Callable[[Any], None]) -> str:
    with rc_context(STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width, height), layout="constrained")
        draw(figure.add_subplot(title=title))
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text := io.StringIO(), format="svg", metadata=metadata)
    return "<svg" + text.getvalue().partition("<svg")[2]


def by_test(scores: list[Score]) -> list[tuple[str, list[Score]]]:
    """Each test's title, and the models' scores on it."""
    groups = groupby(scores, lambda score: (score.test, score.measure))
    return [(f"{_label(test)} {MEASURES[measure]}", list(group)) for (test, measure), group in groups]


def interval_plot(title: str, scores: list[Score]) -> str:
    def draw(axes: Any) -> None:
        for row, score in enumerate(scores):
            if score.low is not None:
                axes.plot([score.low, score.high], [row, row], color=colour(row), linewidth=2)
            if score.score is not None:
                face = colour(row) if score.verdict in ("better", "worse") else "white"
                axes.plot(score.score, row, "o", color=colour(row), markerfacecolor=face)
        if scores[0].score is not None:
            axes.axvline(scores[0].score, color="#bbbbbb", linewidth=1, zorder=0)
        axes.set_yticks(range(len(scores)), [_label(score.model) for score in scores])
        axes.set_ylim(len(scores) - 0.5, -0.5)
        axes.locator_params("x", nbins=4)

    return _plot(title, 3.9, 0.7 + 0.26 * len(scores), draw)


def section_plot(title: str, scores: list[Score]) -> str:
    names = list(dict.fromkeys(name for score in scores for name in score.sections))

    def draw(axes: Any) -> None:
        thickness = 0.8 / len(scores)
        for index, score in enumerate(scores):
            rows = np.arange(len(names)) - 0.4 + thickness * (index + 0.5)
            axes.barh(rows, [score.sections.get(name, 0) for name in names], thickness, color=colour(index))
        axes.set_yticks(range(len(names)), list(map(_label, names)))
        axes.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5), xlabel="accuracy")

    return _plot(title, 5.9, 0.9 + len(names) * (0.14 + 0.07 * len(scores)), draw)


def curve_plot(measure: str, curves: list[tuple[int, list[dict[str, float]]]]) -> str:
    """`curves` has each run's points, with the index of its model."""

    def draw(axes: Any) -> None:
        for index, points in curves:
            if found := [(100 * point["done"], point[measure]) for point in points if measure in point]:
                axes.plot(*zip(*found, strict=True), ".-", color=colour(index))
        axes.set(xlabel="per cent of the schedule", xlim=(0, 102))

    return _plot(_label(measure), 3.9, 2.6, draw)


def map_plot(model: str, labels: list[str], owners: list[int], is_query: list[bool], cosines: Array) -> str:
    """Classical scaling: the two directions that keep most of the cosines."""
    centred = cosines - cosines.mean(axis=0) - cosines.mean(axis=1, keepdims=True) + cosines.mean()
    points = np.pad(np.linalg.eigh(centred)[1][:, ::-1], ((0, 0), (0, 1)))[:, :2]
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)

    def draw(axes: Any) -> None:
        placed: list[tuple[float, float]] = []
        for index in np.argsort(-points[:, 1]):
            x, y = points[index]
            # A label moves down until it is clear of those above it.
            height = min([y, *(below - 0.05 for at, below in placed if abs(at - x) < 0.3)])
            placed.append((x, height))
            shade = colour(owners[index])
            axes.plot(
                [x, x + 0.05],
                [y, height],
                color=shade,
                linewidth=0.4,
                marker="o",
                markersize=4,
                markevery=[0],
            )
            weight = "bold" if is_query[index] else "normal"
            axes.text(x + 0.055, height, _label(labels[index]), color=shade, weight=weight, va="center")
        axes.set(xlim=(-0.05, 1.45), xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#cccccc")

    return _plot(_label(model), 5.9, 4.8, draw)
