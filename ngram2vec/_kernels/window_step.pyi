from ngram2vec._kernels import Bytes, Floats, Ids, Longs, Structs
from ngram2vec._kernels.bags import BagLearner

class WindowLearner(BagLearner):
    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        noise: Structs,
        indptr: Longs,
        rows: Ids,
        write_back_gains: Floats,
        *,
        n_negatives: int,
        win: int,
        order: int,
        n_buckets: int,
        dropout: int,
        skipgram: bool,
        exact: bool,
    ) -> None: ...
    def train(
        self, words: Ids, at: Ids, lines: Ids, radii: Bytes, lo: int, hi: int, key: int, rate: float
    ) -> tuple[float, int]: ...
