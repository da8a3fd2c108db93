from ngram2vec._kernels import Bytes, Floats, Ids, Structs
from ngram2vec._kernels.bags import BagLearner

class SentenceLearner(BagLearner):
    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        noise: Structs,
        *,
        n_negatives: int,
        order: int,
        n_buckets: int,
        dropout: int,
        exact: bool,
    ) -> None: ...
    def train(
        self, words: Ids, bounds: Ids, is_target: Bytes, key: int, rate: float
    ) -> tuple[float, int]: ...
