"""Scores models on the same items, with intervals, and tests each against the first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from ngram2vec.data.tokens import Tokens
from ngram2vec.evaluation.analogy import is_seen, mark_answers
from ngram2vec.evaluation.comparison.entrants import Entrant
from ngram2vec.evaluation.comparison.resampling import MIN_UNITS, Units, holm, paired_test, weighted_spearman
from ngram2vec.evaluation.similarity import pair_products, spearman
from ngram2vec.evaluation.spaces import Space, ids_of
from ngram2vec.evaluation.testsets import AnalogySet, SimilaritySet, TestSet
from ngram2vec.job.flags import About
from ngram2vec.job.meanings import PROTOCOL, SeedFlags
from ngram2vec.runtime.threads import in_order
from ngram2vec.storage.arrays import Array


@dataclass(frozen=True)
class Score:
    """One model on one test. Of the `total` items it knows `known`, and was scored on `seen`.

    `score` is the mean of its `runs`, and lies from `low` to `high`. `difference` ± `margin` is from the
    first model. `p` is corrected for all comparisons, and `verdict` is better, worse or unclear. A figure is
    None where there are too few items for it.
    """

    test: str
    measure: str
    model: str
    total: int
    known: int
    seen: int
    runs: list[float] = field(default_factory=list)
    score: float | None = None
    deviation: float | None = None
    low: float | None = None
    high: float | None = None
    difference: float | None = None
    margin: float | None = None
    p: float | None = None
    verdict: str | None = None
    sections: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ScoringFlags(SeedFlags):
    own_items: Annotated[
        bool, About("Score each model on all the items and candidates that it knows, as the papers do.")
    ] = False
    protocol: Annotated[str, PROTOCOL] = "zhao"
    resamples: Annotated[int, About("Of the bootstrap.", (100, 10**6))] = 1000
    significance: Annotated[
        float, About("The chance of calling any equally good models different.", (1e-6, 0.5))
    ] = 0.05


@dataclass(frozen=True)
class _Outcome:
    """One run on one test. `resample(weights of the seen items)` gives [measures, resamples]."""

    known: int
    seen: Array
    scores: list[float] | None
    resample: Callable[[Array], Array]
    sections: dict[str, Array] = field(default_factory=dict)


def shared_tokens(models: list[Entrant]) -> Tokens:
    first, *others = (run.vectors.tokens for model in models for run in model.runs)
    for tokens in others:
        first = first.take(np.flatnonzero(tokens.find(first) >= 0))
    return first


def compare_models(
    models: list[Entrant], tests: list[tuple[str, TestSet]], flags: ScoringFlags, threads: int
) -> list[Score]:
    shared = None if flags.own_items else shared_tokens(models)
    usable = [
        [None if shared is None else shared.find(run.vectors.tokens) >= 0 for run in model.runs]
        for model in models
    ]
    scores: list[Score] = []
    for name, test in tests:
        outcomes = [
            [
                _similarity(run, test, mask)
                if isinstance(test, SimilaritySet)
                else _analogies(run, test, mask, flags.protocol, threads)
                for run, mask in zip(model.runs, masks, strict=True)
            ]
            for model, masks in zip(models, usable, strict=True)
        ]
        scores += _scores(name, test, models, outcomes, flags, threads)
    tested = {index: score.p for index, score in enumerate(scores) if score.p is not None}
    for index, p in zip(tested, holm(list(tested.values())), strict=True):
        direction = "better" if (scores[index].difference or 0) > 0 else "worse"
        scores[index] = replace(
            scores[index], p=p, verdict=direction if p <= flags.significance else "unclear"
        )
    return scores


def _similarity(run: Space, test: SimilaritySet, usable: Array | None) -> _Outcome:
    seen, products = pair_products(run, test, usable)
    ratings = np.array(test.ratings)[seen]
    rho = spearman(products, ratings)
    return _Outcome(
        int((ids_of(run.vectors.tokens, test.pairs) >= 0).all(axis=1).sum()),
        seen,
        None if rho is None else [rho],
        lambda weights: weighted_spearman(weights, products, ratings)[None],
    )


def _analogies(run: Space, test: AnalogySet, usable: Array | None, protocol: str, threads: int) -> _Outcome:
    seen, right, _ = mark_answers(run, test, protocol, threads, usable)
    marks = right[seen].astype(float)
    return _Outcome(
        int(is_seen(ids_of(run.vectors.tokens, test.questions), protocol).sum()),
        seen,
        marks.mean(axis=0).tolist() if seen.any() else None,
        lambda weights: (weights @ marks).T / weights.sum(axis=1),
        {
            name: right[ids][seen[ids]].mean(axis=0)
            for name, ids in test.by_section().items()
            if seen[ids].any()
        },
    )


def _scores(
    name: str,
    test: TestSet,
    models: list[Entrant],
    outcomes: list[list[_Outcome]],
    flags: ScoringFlags,
    threads: int,
) -> Iterator[Score]:
    used = np.any([run.seen for runs in outcomes for run in runs], axis=0)
    if isinstance(test, SimilaritySet):
        measures, units = ["spearman"], Units.independent(int(used.sum()))
    else:
        questions = [test.questions[i] for i in np.flatnonzero(used)]
        measures, units = ["add", "mul"], Units.of_questions(questions)
    points = {
        index: np.array([run.scores for run in runs]).T
        for index, runs in enumerate(outcomes)
        if all(run.scores for run in runs)
    }
    sound = {
        index: outcomes[index]
        for index in points
        if min(len(units.sizes), *(run.seen.sum() for run in outcomes[index])) >= MIN_UNITS
    }
    resampled = _resampled(sound, used, units, flags, threads) if sound else {}
    tails = [flags.significance / 2, 1 - flags.significance / 2]
    for at, measure in enumerate(measures):
        for index, (model, runs) in enumerate(zip(models, outcomes, strict=True)):
            counts = min(run.known for run in runs), min(int(run.seen.sum()) for run in runs)
            score = Score(name, measure, model.name, len(used), *counts)
            if index in points:
                own = points[index][at]
                sections = {
                    section: float(
                        np.mean([run.sections[section][at] for run in runs if section in run.sections])
                    )
                    for section in runs[0].sections
                }
                deviation = float(own.std(ddof=1)) if len(own) > 1 else None
                score = replace(
                    score, runs=own.tolist(), score=float(own.mean()), deviation=deviation, sections=sections
                )
                if index and 0 in points:
                    score = replace(score, difference=float(own.mean() - points[0][at].mean()))
            if index in resampled:
                low, high = np.quantile(resampled[index][at], tails).tolist()
                score = replace(score, low=low, high=high)
                if index and 0 in resampled:
                    differences = resampled[index][at] - resampled[0][at]
                    p, margin = paired_test(points[0][at], own, differences, units, flags.significance)
                    score = replace(score, p=p, margin=margin)
            yield score


def _resampled(
    outcomes: dict[int, list[_Outcome]], used: Array, units: Units, flags: ScoringFlags, threads: int
) -> dict[int, Array]:
    """Each model's mean over its runs, [measures, resamples]. All see the same weights, so that they pair."""

    def batch(weights: Array) -> Array:
        def of(run: _Outcome) -> Array:
            return run.resample(weights if run.seen[used].all() else weights[:, run.seen[used]])

        return np.array([np.mean(list(map(of, runs)), axis=0) for runs in outcomes.values()])

    batches = in_order(batch, units.weights(flags.resamples, flags.seed), threads, "resampling")
    return dict(zip(outcomes, np.concatenate(list(batches), axis=2), strict=True))
