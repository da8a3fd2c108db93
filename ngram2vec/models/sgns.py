"""Skip-gram with negative sampling, over any source of pairs."""

import numpy as np

from ngram2vec._kernels.draws import alias_table
from ngram2vec._kernels.sgns import PairLearner
from ngram2vec._kernels.windows import group_by_context
from ngram2vec.data.pairs import REGROUP_REACH, PairSource
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.workspace import Workspace, require_memory
from ngram2vec.errors import InputError
from ngram2vec.models.training import Schedule, Step, Supervision, Trainee, train_two_sides
from ngram2vec.models.weights import randomise, stride_of, zero_matrix

LANES = 4  # tiles, from far apart in a block, that share one set of negatives


def train_sgns(
    source: PairSource,
    schedule: Schedule,
    supervision: Supervision,
    workspace: Workspace,
    *,
    size: int,
    negative: int,
    ns_exponent: float,
    exact: bool,
) -> DenseVectors:
    n_centres, n_contexts, stride = len(source.centres), len(source.contexts), stride_of(size)
    if (source.contexts.counts > 0).sum() < 2:
        raise InputError("the pairs have only one context, so there are no negatives; lower --min_count")
    require_memory(4 * stride * (n_centres + n_contexts), "SGNS", "lower --size or raise --min_count")
    inputs = randomise(zero_matrix(n_centres, stride), size, 0.5 / size, schedule.seed, 0, workspace.threads)
    outputs = zero_matrix(n_contexts, stride)
    counts, words, contexts = source.contexts.counts, source.centres.tokens, source.contexts.tokens
    noise = alias_table((counts > 0) * np.maximum(counts, 1.0) ** ns_exponent)
    frozen = supervision.warm and supervision.warm.fill(words, inputs, contexts, outputs)

    def new_step() -> Step:
        learner = PairLearner(inputs, outputs, noise, negative, 0 if exact else LANES)
        learner.freeze(frozen)

        def step(block: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
            pairs, _ = source.block(block, epoch)
            if not (exact or source.by_context):
                pairs = group_by_context(pairs, REGROUP_REACH)
            return learner.train(pairs, key, rate)

        return step

    vectors = DenseVectors.of(words, inputs[:, :size], DenseVectors.of(contexts, outputs[:, :size]))
    model = Trainee(
        new_step, source.n_blocks, [inputs, outputs], [inputs, outputs], lambda: vectors, negative
    )
    return train_two_sides(model, schedule, supervision, workspace.threads)
