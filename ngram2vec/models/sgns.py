"""Skip-gram with negative sampling, over any source of pairs."""

from ngram2vec._kernels.draws import alias_table
from ngram2vec._kernels.sgns import PairLearner
from ngram2vec._kernels.windows import group_by_context
from ngram2vec.data.pairs import PairSource
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.workspace import Workspace, require_memory
from ngram2vec.errors import InputError
from ngram2vec.models.training import Schedule, Step, finite, randomise, stride_of, train, zero_matrix

LANES = 4  # tiles, from far apart in a block, that share one set of negatives
REGROUP_REACH = 256  # pairs: a few sentences


def train_sgns(
    source: PairSource,
    schedule: Schedule,
    workspace: Workspace,
    size: int,
    negative: int,
    ns_exponent: float,
    *,
    exact: bool,
) -> DenseVectors:
    n_centres, n_contexts, stride = len(source.centres), len(source.contexts), stride_of(size)
    if (source.contexts.counts > 0).sum() < 2:
        raise InputError("the pairs have only one context, so there are no negatives; lower --min_count")
    require_memory(4 * stride * (n_centres + n_contexts), "SGNS", "lower --size or raise --min_count")
    inputs = randomise(zero_matrix(n_centres, stride), size, 0.5 / size, schedule.seed, 0, workspace.threads)
    outputs = zero_matrix(n_contexts, stride)
    noise = alias_table((source.contexts.counts > 0) * source.contexts.counts.astype(float) ** ns_exponent)

    def new_step() -> Step:
        learner = PairLearner(inputs, outputs, noise, negative, 0 if exact else LANES)

        def step(block: int, epoch: int, key: int, rate: float) -> tuple[float, int]:
            pairs, _ = source.block(block, epoch)
            if not (exact or source.by_context):
                pairs = group_by_context(pairs, REGROUP_REACH)
            return learner.train(pairs, key, rate)

        return step

    train(new_step, source.n_blocks, schedule, workspace.threads)
    contexts = DenseVectors.of(source.contexts.tokens, finite(outputs, schedule)[:, :size])
    return DenseVectors.of(source.centres.tokens, finite(inputs, schedule)[:, :size], contexts)
