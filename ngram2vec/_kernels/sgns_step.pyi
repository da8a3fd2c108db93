from ngram2vec._kernels import Floats, Ids, Structs
from ngram2vec._kernels.learner import Learner

class PairLearner(Learner):
    def __init__(
        self, inputs: Floats, outputs: Floats, noise: Structs, n_negatives: int, lanes: int
    ) -> None: ...
    def train(self, pairs: Ids, key: int, rate: float) -> tuple[float, int]: ...
