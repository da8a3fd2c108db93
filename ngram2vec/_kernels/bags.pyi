from ngram2vec._kernels import Floats, Structs
from ngram2vec._kernels.learner import Learner

class BagLearner(Learner):
    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        noise: Structs,
        n_negatives: int,
        order: int,
        n_buckets: int,
        dropout: int,
    ) -> None: ...
