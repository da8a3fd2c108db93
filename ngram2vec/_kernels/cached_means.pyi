import numpy as np

from ngram2vec._kernels import Floats, Longs, Structs
from ngram2vec._kernels.updates import Updates

PART: np.dtype[np.void]
SLOT: np.dtype[np.void]

class CachedMeans:
    def __init__(
        self, matrix: Floats, indptr: Longs, parts: Structs, updates: Updates, n_slots: int
    ) -> None: ...
