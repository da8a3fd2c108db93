from ngram2vec._kernels import Floats, NgramRows, Structs
from ngram2vec._kernels.learner import Learner
from ngram2vec._kernels.word_ngrams import NgramFinder

class BagLearner(Learner):
    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        noise: Structs,
        ngram_rows: NgramRows,
        finder: NgramFinder,
        *,
        n_negatives: int,
        order: int,
        dropout: int,
        n_lanes: int,
        exact: bool,
    ) -> None: ...
    def defer(self, targets_in_a_piece: int, most_steps: int) -> None: ...
    def run(self) -> tuple[float, int]: ...
