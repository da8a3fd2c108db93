from ngram2vec._kernels import Floats

class LocalRows:
    def __init__(self, matrix: Floats, n_slots: int) -> None: ...
