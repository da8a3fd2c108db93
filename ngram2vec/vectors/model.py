"""load() and Vectors: what Python users hold."""

import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ngram2vec._kernels import Floats
from ngram2vec.core.arrays import unit_rows
from ngram2vec.core.command import checked_flags
from ngram2vec.core.flags import Flag, Location, Option
from ngram2vec.core.job import require_readable
from ngram2vec.core.machine import require_memory
from ngram2vec.core.option_specs import CASE, POOLING, TOP_NUM
from ngram2vec.core.resources import ResourceFlags, workspace_for
from ngram2vec.core.sparse import Rows, SparseMatrix, append_rows
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UnknownTokenError, UsageError
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors, SparseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.formats.vector_files import read_model_or_vectors, vectors_of
from ngram2vec.text.raw_sources import is_missing
from ngram2vec.text.tokenizer import Tokenizer
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.composing import with_composed
from ngram2vec.vectors.embedding import LineEmbedder, count_zero_rows, warn_of_zero_rows
from ngram2vec.vectors.neighbours import Neighbours, answers, nearest, nearest_composed, nearest_to_vector
from ngram2vec.vectors.similarity_index import DenseSpace, Space, space_of

TOP_NUM_FLAG = Flag("top_num", int, 10, TOP_NUM)


class Vectors:
    """What `load` returns. A token is a word, or an n-gram with spaces; one that is not found as typed is
    tried in lower case. The numbers stay on disk until they are used."""

    def __init__(
        self, model: SubwordWeights | AnyVectors, name: str, workspace: Workspace, case: str | None = None
    ) -> None:
        """Use `load` or `train` to get one. It owns the workspace."""
        self._model, self._name, self._workspace, self._case = model, name, workspace, case
        self._release = weakref.finalize(self, workspace.close)
        self._embedders: dict[str | None, LineEmbedder] = {}
        self._opened = space_of(vectors_of(model, workspace), normalize=True, case=case or "typed")

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy holds the numbers themselves, so it outlives the file."""
        vectors, settings = self._space.vectors, (self._name, self._workspace.threads, self._case)
        if isinstance(vectors, SparseVectors):
            cells = vectors.matrix.rows(0, len(self))
            return _sparse_copy, (vectors.tokens, cells, self.size, *settings)
        model = replace(self._model, composed=None) if isinstance(self._model, SubwordWeights) else vectors
        return _copy, (model, *settings)

    def close(self) -> None:
        """Closes the files and removes temporary ones, as dropping the object does. Arrays stay valid."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Vectors of {self._name!r}: {len(self):,} tokens, {self.size:,} dimensions>"

    @property
    def _space(self) -> Space:
        if not self._release.alive:
            raise UsageError(f"{self._name}: these vectors are closed")
        return self._opened

    @cached_property
    def tokens(self) -> list[str]:
        """In the order of the rows, and spelt as in the file: an n-gram's words are joined by @$."""
        return self._opened.vectors.tokens.tolist()

    @property
    def size(self) -> int:
        vectors = self._opened.vectors
        return vectors.size if isinstance(vectors, DenseVectors) else vectors.matrix.n_columns

    def __len__(self) -> int:
        return len(self._opened.vectors.tokens)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokens)

    def __contains__(self, token: object) -> bool:
        return isinstance(token, str) and self._opened.lookup.find_one(token) >= 0

    def __getitem__(self, token: str) -> Floats:
        """A model with character n-grams has a vector for any word. It is zero if none of them is known."""
        return self._vector(self._space, token)

    def _vector(self, space: Space, token: str) -> Floats:
        vectors = space.vectors
        if (index := space.lookup.find_one(_text(token))) < 0:
            if isinstance(space, DenseSpace) and (spelt := space.spelt(token)) is not None:
                return spelt
            raise UnknownTokenError(token)
        if isinstance(vectors, DenseVectors):
            return vectors.rows(np.array([index]))[0]
        row, cells = np.zeros(self.size, np.float32), vectors.matrix.rows(index, index + 1)
        row[cells.columns] = cells.values
        return row

    def neighbours(self, token: str | ArrayLike, *, top_num: int = 10, compose: bool = False) -> Neighbours:
        """Of a token or of a vector: the nearest `words` and, apart from them, `ngrams` and `others`, as
        lists of (token, cosine). With `compose`, a phrase that was never seen gets a vector from its
        words."""
        TOP_NUM_FLAG.accept(top_num)
        if not isinstance(token, str):
            self._dense("neighbours of a vector")
            space = cast(DenseSpace, self._space)
            return nearest_to_vector(space, self._as_vector(token), top_num, self._workspace.threads)
        found = (nearest_composed if compose else nearest)(
            self._space, token, top_num, self._workspace.threads
        )
        if not (found.known or found.words):
            raise UnknownTokenError(token)
        return found

    def _as_vector(self, values: ArrayLike) -> Floats:
        with suppress(ValueError, TypeError):
            vector = np.array(values, np.float32)
            if vector.shape in ((self.size,), (1, self.size)) and np.isfinite(vector).all():
                return vector.ravel()
        raise UsageError(f"a query is text, or a vector of {self.size} finite numbers")

    def similarity(self, first: str, second: str, *, compose: bool = False) -> float:
        """The cosine of two tokens' vectors."""
        space = with_composed(self._space, [(_text(first), _text(second))]) if compose else self._space
        rows = unit_rows(np.stack([self._vector(space, first), self._vector(space, second)]))
        return float(np.clip(rows[0] @ rows[1], -1, 1))

    def tokenize(self, text: str) -> list[str]:
        """The text's tokens, by the rules that cleaned the model's corpus. Other vectors split it at its
        blanks."""
        vectors = self._space.vectors
        rules = vectors.cleaning if isinstance(vectors, DenseVectors) else None
        return (rules or Tokenizer(tokenized=True)).tokens(_text(text))

    def analogy(
        self, a: str, a_star: str, b: str, *, top_num: int = 10, measure: Literal["add", "mul"] = "add"
    ) -> list[tuple[str, float]]:
        """The words that are to b as a_star is to a, with their scores by 3CosAdd or 3CosMul."""
        TOP_NUM_FLAG.accept(top_num)
        Option("", choices=("add", "mul")).check("measure", measure)
        return answers(
            self._space, (_text(a), _text(a_star), _text(b)), measure, top_num, self._workspace.threads
        )

    def embed(
        self, sentences: Iterable[str | Sequence[str]], *, pooling: Literal["mean", "weighted"] | None = None
    ) -> Floats:
        """A row for each sentence, which is a line of text or a list of tokens, as the command gives it."""
        if isinstance(sentences, str) or hasattr(sentences, "columns"):
            raise UsageError(
                "embed takes a list of sentences, or one column of a table; put a single one in a list"
            )
        if pooling is not None:
            POOLING.check("pooling", pooling)
        dense = self._dense("sentence vectors")
        if pooling not in self._embedders:
            model = self._model if isinstance(self._model, SubwordWeights) else dense
            self._embedders[pooling] = LineEmbedder(model, pooling, self._case or "keep")
        rows = self._embedders[pooling].of_texts(map(_sentence, sentences))
        warn_of_zero_rows(count_zero_rows(rows), self._embedders[pooling])
        return rows

    def to_numpy(self) -> Floats:
        """The matrix of dense vectors, mapped and read-only."""
        matrix = self._dense("NumPy matrix").matrix()
        matrix.flags.writeable = False
        return matrix

    def to_scipy(self) -> Any:
        """The matrix as a scipy.sparse.csr_array, in memory."""
        from scipy.sparse import csr_array

        vectors = self._space.vectors
        if isinstance(vectors, DenseVectors):
            return csr_array(self.to_numpy())
        require_memory(12 * len(vectors.matrix), "the matrix", "use its rows one by one", announce=False)
        cells = vectors.matrix.rows(0, len(self))
        return csr_array((cells.values, cells.columns, cells.indptr), vectors.matrix.shape, copy=True)

    def to_gensim(self) -> Any:
        """Dense vectors as a gensim.models.KeyedVectors, in memory."""
        try:
            from gensim.models import KeyedVectors
        except ImportError:
            raise InputError("to_gensim needs gensim; install it") from None
        result = KeyedVectors(self.size)
        result.add_vectors(self.tokens, self.to_numpy())
        return result

    def _dense(self, wanted: str) -> DenseVectors:
        vectors = self._space.vectors
        if isinstance(vectors, SparseVectors):
            raise UsageError(f"{self._name}: sparse vectors have no {wanted}; use to_scipy, or ppmi2svd")
        return vectors


def _copy(model: SubwordWeights | DenseVectors, name: str, threads: int, case: str | None) -> Vectors:
    return Vectors(model, name, Workspace(threads), case)


def _sparse_copy(
    tokens: Tokens, cells: Rows, n_columns: int, name: str, threads: int, case: str | None
) -> Vectors:
    workspace = Workspace(threads)
    columns, values = workspace.array(np.int32), workspace.array(np.float32)
    matrix = SparseMatrix(Path(name), append_rows([cells], columns, values), columns, values, n_columns)
    return Vectors(SparseVectors(tokens, matrix, None), name, workspace, case)


def _text(token: object) -> str:
    if not isinstance(token, str):
        raise UsageError(f"a token is text, not {token!r}")
    return token


def _sentence(sentence: object) -> str:
    """A list's tokens are joined by blanks. What pandas has for a missing value is empty."""
    if isinstance(sentence, Iterable) and not isinstance(sentence, str):
        return " ".join(map(_text, sentence))
    return "" if is_missing(sentence) else _text(sentence)


def load(
    path: Location,
    *,
    case: Literal["fold", "lower", "keep"] | None = None,
    threads_num: int | None = None,
    temp_dir: Location | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
) -> Vectors:
    """Opens vectors or a model in any format that the commands read. A native file and fastText's matrices
    are mapped where they are; other formats are first converted into a temporary file."""
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"load takes a path, not {path!r}")
    if case is not None:
        CASE.check("case", case)
    given = {"threads_num": threads_num, "temp_dir": temp_dir, "encoding": encoding, "errors": errors}
    workspace = workspace_for(checked_flags("load", ResourceFlags, given))
    try:
        return Vectors(
            read_model_or_vectors(require_readable(Path(path)), workspace), str(path), workspace, case
        )
    except BaseException:
        workspace.close()
        raise
