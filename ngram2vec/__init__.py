"""Word and n-gram vectors. The names here are the public interface; the modules under it are internal."""

import importlib
import logging
from typing import TYPE_CHECKING

from ngram2vec.errors import Error, InputError, UnknownTokenError, UsageError

__version__ = "0.1.0"
__all__ = [
    "Error", "InputError", "UnknownTokenError", "UsageError", "Vectors", "analogy_eval", "clean", "combine",
    "compare", "convert", "corpus2cbow", "corpus2counts", "corpus2pairs", "corpus2sent2vec", "corpus2sgns",
    "corpus2skipgram", "corpus2vocab", "counts2glove", "counts2ppmi", "distance", "embed", "fetch_data",
    "info", "load", "pairs2counts", "pairs2sgns", "pairs2vocab", "ppmi2svd", "preview", "shuffle",
    "similarity_eval",
]  # fmt: skip

logging.getLogger(__name__).addHandler(logging.NullHandler())

if TYPE_CHECKING:
    from ngram2vec.stages.comparison import compare
    from ngram2vec.stages.contexts import preview
    from ngram2vec.stages.evaluation import analogy_eval, distance, fetch_data, similarity_eval
    from ngram2vec.stages.inspection import info
    from ngram2vec.stages.loading import Vectors, load
    from ngram2vec.stages.matrices import counts2glove, counts2ppmi, ppmi2svd
    from ngram2vec.stages.pairs import (
        corpus2counts,
        corpus2pairs,
        corpus2sgns,
        pairs2counts,
        pairs2sgns,
        pairs2vocab,
    )
    from ngram2vec.stages.subword import corpus2cbow, corpus2sent2vec, corpus2skipgram
    from ngram2vec.stages.text import clean, corpus2vocab, shuffle
    from ngram2vec.stages.vectors import combine, convert, embed
else:
    _MODULES = {
        "comparison": "compare",
        "contexts": "preview",
        "evaluation": "analogy_eval distance fetch_data similarity_eval",
        "inspection": "info",
        "loading": "Vectors load",
        "matrices": "counts2glove counts2ppmi ppmi2svd",
        "pairs": "corpus2counts corpus2pairs corpus2sgns pairs2counts pairs2sgns pairs2vocab",
        "subword": "corpus2cbow corpus2sent2vec corpus2skipgram",
        "text": "clean corpus2vocab shuffle",
        "vectors": "combine convert embed",
    }

    def __getattr__(name: str) -> object:
        """A stage is imported when it is first used, so that `ngram2vec --help` need not wait for NumPy."""
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"ngram2vec.stages.{module}"), name)
        raise AttributeError(f"module 'ngram2vec' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
