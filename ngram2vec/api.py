"""load() and Vectors: what Python users hold."""

import os
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self, cast

import numpy as np

from ngram2vec._kernels import Floats
from ngram2vec.data.subword_model import SubwordModel
from ngram2vec.data.tokens import Tokens, as_token
from ngram2vec.data.vectors import DenseVectors, SparseVectors
from ngram2vec.errors import InputError, UnknownTokenError, UsageError
from ngram2vec.evaluation.neighbours import Neighbours, answers, nearest
from ngram2vec.evaluation.spaces import Space, space_of
from ngram2vec.formats.vector_files import read_model_or_vectors, vectors_of
from ngram2vec.job.calls import checked_flags
from ngram2vec.job.flags import About, Flag, Location
from ngram2vec.job.job import require_readable
from ngram2vec.job.meanings import CASE, TOP_NUM
from ngram2vec.job.resources import ResourceFlags, workspace_for
from ngram2vec.models.pooling import line_vectors, pooling_of
from ngram2vec.runtime.machine import require_memory
from ngram2vec.runtime.workspace import Workspace

BATCH_SENTENCES = 1024
TOP_NUM_FLAG = Flag("top_num", int, 10, TOP_NUM)


class Vectors:
    """What `load` returns. A token is a word, or an n-gram with spaces; one that is not found as typed is
    tried in lower case. The numbers stay on disk until they are used."""

    def __init__(self, path: Path, workspace: Workspace, case: str | None = None) -> None:
        self._path, self._workspace, self._case = path, workspace, case
        self._release = weakref.finalize(self, workspace.close)
        try:
            self._model = read_model_or_vectors(require_readable(path), workspace)
            self._opened = space_of(vectors_of(self._model, workspace), normalize=True, case=case or "typed")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Closes the files and removes temporary ones, as dropping the object does. Arrays stay valid."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Vectors of {str(self._path)!r}: {len(self):,} tokens, {self.size:,} dimensions>"

    @property
    def _space(self) -> Space:
        if not self._release.alive:
            raise UsageError(f"{self._path}: these vectors are closed")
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
        """A model with character n-grams has a vector for any word."""
        vectors = self._space.vectors
        if (index := self._space.lookup.find_one(_text(token))) < 0:
            if isinstance(vectors, DenseVectors) and vectors.compose and len(token.split()) == 1:
                return vectors.compose(Tokens.of([as_token(token)]))[0]
            raise UnknownTokenError(token)
        if isinstance(vectors, DenseVectors):
            return vectors.rows(np.array([index]))[0]
        row, cells = np.zeros(self.size, np.float32), vectors.matrix.rows(index, index + 1)
        row[cells.columns] = cells.values
        return row

    def neighbours(self, token: str, *, top_num: int = 10) -> Neighbours:
        """The nearest `words` and, apart from them, `ngrams` and `others`, as lists of (token, cosine)."""
        TOP_NUM_FLAG.accept(top_num)
        found = nearest(self._space, _text(token), top_num, self._workspace.threads)
        if not (found.known or found.words):
            raise UnknownTokenError(token)
        return found

    def analogy(
        self, a: str, a_star: str, b: str, *, top_num: int = 10, measure: Literal["add", "mul"] = "add"
    ) -> list[tuple[str, float]]:
        """The words that are to b as a_star is to a, with their scores by 3CosAdd or 3CosMul."""
        TOP_NUM_FLAG.accept(top_num)
        About("", choices=("add", "mul")).check("measure", measure)
        return answers(
            self._space, (_text(a), _text(a_star), _text(b)), measure, top_num, self._workspace.threads
        )

    def embed(self, sentences: Iterable[str | Sequence[str]]) -> Floats:
        """A row for each sentence, which is a line of text or a list of tokens, as the command gives it."""
        if isinstance(sentences, str):
            raise UsageError("embed takes a list of sentences; put this one in a list")
        dense = self._dense("sentence vectors")
        model = self._model if isinstance(self._model, SubwordModel) else dense
        pooling, lines = pooling_of(model, self._case or "keep"), map(_line, sentences)
        blocks = [np.empty((0, self.size), np.float32)]
        while batch := list(islice(lines, BATCH_SENTENCES)):
            blocks.append(line_vectors(pooling, "".join(batch).encode(errors="replace")))
        return np.concatenate(blocks)

    def to_numpy(self) -> Floats:
        """The matrix of dense vectors, mapped and read-only."""
        stored = self._dense("NumPy matrix").stored
        assert stored is not None
        return stored.view(0, len(self))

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
            raise UsageError(f"{self._path}: sparse vectors have no {wanted}; use to_scipy, or ppmi2svd")
        return vectors


def _text(token: object) -> str:
    if not isinstance(token, str):
        raise UsageError(f"a token is text, not {token!r}")
    return token


def _line(sentence: object) -> str:
    is_list = isinstance(sentence, Iterable) and not isinstance(sentence, str)
    text = " ".join(map(_text, cast(Iterable[object], sentence))) if is_list else _text(sentence)
    return text.replace("\n", " ") + "\n"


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
    return Vectors(Path(path), workspace_for(checked_flags("load", ResourceFlags, given)), case)
