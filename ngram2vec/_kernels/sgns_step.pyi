from ngram2vec._kernels import Bytes, Floats, Ids, Longs, Structs
from ngram2vec._kernels.learner import Learner

class PairLearner(Learner):
    def __init__(self, inputs: Floats, outputs: Floats, noise: Structs, n_negatives: int) -> None: ...
    def train(self, pairs: Ids, key: int, rate: float) -> tuple[float, int]: ...

class GridLearner(Learner):
    def __init__(
        self,
        inputs: Floats,
        outputs: Floats,
        noise: Structs,
        members: Ids,
        part_starts: Longs,
        n_negatives: int,
    ) -> None: ...
    def train(self, tiled: TiledPairs, tile: int, part: int, key: int, rate: float) -> tuple[float, int]: ...

def sort_into_tiles(
    pairs: Ids, centre_parts: Bytes, context_parts: Bytes, side: int
) -> tuple[Ids, Longs]: ...

class TiledPairs:
    def __init__(self, blocks: list[tuple[Ids, Longs]]) -> None: ...
