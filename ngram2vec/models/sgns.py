"""Skip-gram with negative sampling, over any source of pairs."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ngram2vec._kernels.draws import alias_table
from ngram2vec._kernels.sgns_step import PairLearner
from ngram2vec._kernels.window_pairs import group_by_context
from ngram2vec.data.pair_source import REGROUP_REACH, PairSource
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.errors import InputError
from ngram2vec.job.flags import About
from ngram2vec.job.meanings import EXACT, ITER, LR, NEGATIVE
from ngram2vec.runtime.machine import require_memory
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.training.aids import TrainingAids, TrainingFlags
from ngram2vec.training.loop import Schedule, Step, Trainee, train_two_sides
from ngram2vec.training.weights import randomise, stride_of, zero_matrix

LANES = 4  # tiles, from far apart in a block, that share one set of negatives


@dataclass(frozen=True, kw_only=True)
class SgnsFlags(TrainingFlags):
    iter: Annotated[int, ITER] = 3
    lr: Annotated[float, LR] = 0.025
    negative: Annotated[int, NEGATIVE] = 5
    ns_exponent: Annotated[float, About("Draw negatives by their count to this power.", (-4, 4))] = 0.75
    exact: Annotated[bool, EXACT] = False


def train_sgns(
    source: PairSource, flags: SgnsFlags, aids: TrainingAids, workspace: Workspace
) -> DenseVectors:
    size, schedule = flags.size, Schedule(flags.iter, flags.lr, flags.seed)
    n_centres, n_contexts, stride = len(source.centres), len(source.contexts), stride_of(size)
    if (source.contexts.counts > 0).sum() < 2:
        raise InputError("the pairs have only one context, so there are no negatives; lower --min_count")
    require_memory(4 * stride * (n_centres + n_contexts), "SGNS", "lower --size or raise --min_count")
    inputs = randomise(zero_matrix(n_centres, stride), size, 0.5 / size, schedule.seed, 0, workspace.threads)
    outputs = zero_matrix(n_contexts, stride)
    counts, words, contexts = source.contexts.counts, source.centres.tokens, source.contexts.tokens
    noise = alias_table(np.where(counts > 0, np.maximum(counts, 1.0) ** flags.ns_exponent, 0))
    frozen = aids.warm.fill(words, inputs, contexts, outputs) if aids.warm else None

    def new_step() -> Step:
        learner = PairLearner(inputs, outputs, noise, flags.negative, 0 if flags.exact else LANES)
        learner.freeze(frozen)

        def step(block: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
            pairs, _ = source.block(block, epoch)
            if not (flags.exact or source.by_context):
                pairs = group_by_context(pairs, REGROUP_REACH)
            return learner.train(pairs, key, rate)

        return step

    vectors = DenseVectors.of(words, inputs[:, :size], DenseVectors.of(contexts, outputs[:, :size]))
    model = Trainee(
        new_step, source.n_blocks, [inputs, outputs], [inputs, outputs], lambda: vectors, flags.negative
    )
    return train_two_sides(model, schedule, aids, workspace.threads)
