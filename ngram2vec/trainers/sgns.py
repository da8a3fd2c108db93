"""Skip-gram with negative sampling, over any source of pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np

from ngram2vec._kernels.draws import alias_table
from ngram2vec._kernels.sgns_step import GridLearner, PairLearner
from ngram2vec.cooccur.pair_source import PairSource
from ngram2vec.core.arrays import stride_of, zero_matrix
from ngram2vec.core.flags import Option
from ngram2vec.core.machine import require_memory
from ngram2vec.core.option_specs import EXACT, ITER, LR, NEGATIVE
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError
from ngram2vec.trainers.callbacks import Callbacks, TrainingFlags
from ngram2vec.trainers.loop import Batch, Schedule, Step, TrainableModel, train_two_sides
from ngram2vec.trainers.sgns_grid import MOST_PARTS, PairGrid
from ngram2vec.trainers.weights import randomise
from ngram2vec.vectors.model import Vectors


@dataclass(frozen=True, kw_only=True)
class SgnsFlags(TrainingFlags):
    iter: Annotated[int, ITER] = 3
    lr: Annotated[float, LR] = 0.025
    negative: Annotated[int, NEGATIVE] = 5
    ns_exponent: Annotated[float, Option("Draw negatives by their count to this power.", (-4, 4))] = 0.75
    exact: Annotated[bool, EXACT] = False

    revision: ClassVar[int] = 2


def train_sgns(source: PairSource, flags: SgnsFlags, aids: Callbacks, workspace: Workspace) -> Vectors:
    size, schedule = flags.size, Schedule(flags.iter, flags.lr, flags.seed)
    n_centres, n_contexts, stride = len(source.centres), len(source.contexts), stride_of(size)
    if (source.contexts.counts > 0).sum() < 2:
        raise InputError("the pairs have only one context, so there are no negatives; lower --min_count")
    require_memory(4 * stride * (n_centres + n_contexts), "SGNS", "lower --size or raise --min_count")
    inputs = randomise(zero_matrix(n_centres, stride), size, 0.5 / size, schedule.seed, 0, workspace.threads)
    outputs = zero_matrix(n_contexts, stride)
    counts, words, contexts = source.contexts.counts, source.centres.tokens, source.contexts.tokens
    weights = np.where(counts > 0, np.maximum(counts, 1.0) ** flags.ns_exponent, 0)
    frozen = aids.warm.fill(words, inputs, contexts, outputs) if aids.warm else None

    if flags.exact:
        noise, round_size = alias_table(weights), None

        def new_step() -> Step:
            learner = PairLearner(inputs, outputs, noise, flags.negative)
            learner.freeze(frozen)
            return partial(_exact_step, learner, source)
    else:
        grid = PairGrid(source, flags.iter, flags.seed)
        tables, round_size = grid.noise(weights), grid.round_size

        def new_step() -> Step:
            learners = [
                GridLearner(inputs, outputs, *tables, flags.negative)
                for _ in range(min(workspace.threads, MOST_PARTS))
            ]
            for learner in learners:
                learner.freeze(frozen)
            return partial(grid.train_round, learners)

    vectors = Vectors.of(words, inputs[:, :size], Vectors.of(contexts, outputs[:, :size]))
    arrays = [inputs, outputs]
    model = TrainableModel(
        new_step, source.n_blocks, arrays, arrays, lambda: vectors, flags.negative, round_size
    )
    return train_two_sides(model, schedule, aids, workspace.threads)


def _exact_step(learner: PairLearner, source: PairSource, turns: Sequence[Batch]) -> tuple[float, int]:
    (turn,) = turns
    pairs, _ = source.block(turn.block, turn.epoch)
    return learner.train(pairs, turn.key, turn.rate)
