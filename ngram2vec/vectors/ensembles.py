"""Word vectors together with their context vectors."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.core.arrays import Array
from ngram2vec.core.flags import FlagGroup, Read
from ngram2vec.core.option_specs import ENSEMBLE, OUTPUT_VECTOR_FILE
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors
from ngram2vec.formats.vector_files import read_vectors

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class EnsembleFlags(FlagGroup):
    output_vector_file: Annotated[Read | None, OUTPUT_VECTOR_FILE] = None
    ensemble: Annotated[str, ENSEMBLE] = "input"

    def ensembled(self, words: AnyVectors, path: Path, workspace: Workspace) -> AnyVectors:
        """`words` were read from `path`. Their context vectors are in that file or in
        --output_vector_file."""
        if self.ensemble == "input":
            if self.output_vector_file:
                log.info("%s is not used without --ensemble", self.output_vector_file)
            return words
        if not isinstance(words, DenseVectors):
            raise UsageError(f"{path}: sparse vectors have no context vectors for --ensemble {self.ensemble}")
        contexts = (
            read_vectors(Path(self.output_vector_file), workspace)
            if self.output_vector_file
            else words.contexts
        )
        if contexts is None:
            raise UsageError(
                f"{path}: has no context vectors for --ensemble {self.ensemble}; pass --output_vector_file"
            )
        if not isinstance(contexts, DenseVectors) or (self.ensemble == "add" and contexts.size != words.size):
            raise InputError(
                f"{self.output_vector_file}: is not of the same kind and size as {path}; is it from another "
                "run?"
            )
        return _joined(words, contexts, self.ensemble)


def _joined(words: DenseVectors, contexts: DenseVectors, ensemble: str) -> DenseVectors:
    """Joins by token, over the words. A word that is not a context has a zero context vector."""
    context_ids = contexts.tokens.find(words.tokens)

    def rows(ids: Array) -> Array:
        matched = contexts.rows_or_zeros(context_ids[ids])
        if ensemble == "output":
            return matched
        return words.rows(ids) + matched if ensemble == "add" else np.hstack([words.rows(ids), matched])

    return DenseVectors(
        words.tokens, words.size + contexts.size if ensemble == "concat" else contexts.size, rows
    )
