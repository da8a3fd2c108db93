"""Vectors or a model to another format."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np

from ngram2vec.core.arrays import BLOCK_VALUES
from ngram2vec.core.command import command
from ngram2vec.core.flags import Option, Read, Written
from ngram2vec.core.folders import is_native
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import INPUT_FILE, MAX_VOCAB, NGRAM_JOINER, OUTPUT_FILE
from ngram2vec.core.outputs import Output
from ngram2vec.core.resources import ReuseFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.native import NativeWriter
from ngram2vec.formats.native_vectors import save_dense
from ngram2vec.formats.plain_vectors import AnyVectors, DenseVectors, SparseVectors
from ngram2vec.formats.subword_weights import SubwordWeights
from ngram2vec.formats.vector_files import (
    check_takes_sparse,
    read_model_or_vectors,
    read_vectors,
    write_dense,
    write_model,
    write_sparse,
)
from ngram2vec.text.tokens import check_joiner
from ngram2vec.vectors.aligning import aligned_with
from ngram2vec.vectors.ensembles import EnsembleFlags
from ngram2vec.vectors.subword_fit import with_fitted_spelling

log = logging.getLogger(__name__)

NO_HEADER = Option("Write text with no header line, as GloVe does.")
DTYPE = Option("Of the numbers in a *.n2v. float16 halves its size.", choices=("float32", "float16"))
ALIGN_TO = Option("vectors to rotate these onto, so that a word can be compared between the two.")
VECTORS_ONLY = Option("Write only the word vectors, so that *.bin is word2vec's format.")


@dataclass(frozen=True, kw_only=True)
class ConvertFlags(EnsembleFlags, ReuseFlags):
    input_file: Annotated[Read, INPUT_FILE]
    output_file: Annotated[Written, OUTPUT_FILE]
    no_header: Annotated[bool, NO_HEADER] = False
    vectors_only: Annotated[bool, VECTORS_ONLY] = False
    max_vocab: Annotated[int | None, MAX_VOCAB] = None
    dtype: Annotated[str, DTYPE] = "float32"
    joiner: Annotated[str | None, NGRAM_JOINER] = None
    align_to: Annotated[Read | None, ALIGN_TO] = None

    revision: ClassVar[int] = 2

    def check(self) -> None:
        check_joiner(self.joiner or "")
        if self.output_vector_file and self.ensemble == "input":
            raise UsageError("--output_vector_file does nothing without --ensemble")
        if self.dtype != "float32" and not is_native(Path(self.output_file)):
            raise UsageError(f"only *.n2v can hold {self.dtype}; name the output so, or leave out --dtype")

    @property
    def changes_vectors(self) -> bool:
        """A subword model then becomes its word vectors, with a spelling fitted to them."""
        return self.max_vocab is not None or self.dtype != "float32" or self.align_to is not None


@command(ConvertFlags)
def convert(flags: ConvertFlags, job: Job) -> None:
    """Converts vectors or a model. The output's name picks its format: *.n2v is native; *.bin is fastText's
    for a model and word2vec's for vectors; anything else is text, which holds a model's word vectors.
    --max_vocab and --dtype make a small model to share. --align_to rotates it onto another.

    Example: ngram2vec convert --input_file cbow.n2v --output_file cbow.bin
    """
    path, output, workspace = Path(flags.input_file), job.output(flags.output_file), job.workspace
    as_text = not (output.is_native or output.is_binary)
    found = read_model_or_vectors(path, workspace)
    if flags.no_header and (not as_text or isinstance(found, SparseVectors)):
        raise UsageError("--no_header is only for dense vectors as text")
    if isinstance(found, SubwordWeights):
        if not (as_text or flags.vectors_only or flags.ensemble != "input" or flags.changes_vectors):
            found.check_finite()
            write_model(output, found, workspace)
            return
        if flags.changes_vectors and found.layout.first_word and output.is_native:
            log.warning(
                "%s gets the word vectors, but no word n-grams, and so other sentence vectors", output.path
            )
        found = replace(found.vectors(), contexts=None) if flags.ensemble == "input" else found.vectors()
    vectors = flags.ensembled(found, path, workspace)
    if flags.joiner is not None:
        vectors = _rejoined(vectors, flags.joiner, path)
    if isinstance(vectors, SparseVectors):
        _write_sparse(output, vectors, flags, workspace)
        return
    if flags.align_to:
        vectors = aligned_with(vectors, _dense_in(Path(flags.align_to), workspace))
    _write_dense(output, vectors, flags, workspace)


def _dense_in(path: Path, workspace: Workspace) -> DenseVectors:
    found = read_vectors(path, workspace)
    if isinstance(found, SparseVectors):
        raise InputError(f"{path}: has sparse vectors; --align_to takes dense ones")
    return found


def _rejoined(vectors: AnyVectors, joiner: str, path: Path) -> AnyVectors:
    tokens = vectors.tokens.joined_by(joiner)
    if tokens.has_repeats():
        repeated, _ = Counter(tokens.tolist()).most_common(1)[0]
        raise InputError(
            f"{path}: two of its tokens would be spelt {shown(repeated)}; choose another --joiner"
        )
    return replace(vectors, tokens=tokens)


def _write_sparse(output: Output, vectors: SparseVectors, flags: ConvertFlags, workspace: Workspace) -> None:
    check_takes_sparse(output)
    if flags.changes_vectors:
        raise UsageError("--max_vocab, --dtype and --align_to are only for dense vectors")
    blocks = (vectors.matrix.rows(*span) for span in vectors.matrix.ranges(BLOCK_VALUES))
    write_sparse(output, vectors.tokens, vectors.matrix.n_columns, vectors.contexts, blocks, workspace)


def _write_dense(output: Output, vectors: DenseVectors, flags: ConvertFlags, workspace: Workspace) -> None:
    if flags.vectors_only:
        vectors = DenseVectors(vectors.tokens, vectors.size, vectors.rows)
    if flags.max_vocab:
        n_kept = min(flags.max_vocab, len(vectors.tokens))
        vectors = replace(vectors.take(np.arange(n_kept)), contexts=None, spelling=None)
    if not output.is_native:
        write_dense(output, vectors, workspace, header=not flags.no_header)
        return
    if flags.changes_vectors and vectors.from_characters and not vectors.spelling:
        vectors = with_fitted_spelling(vectors, workspace.threads)
    with NativeWriter(output, "dense vectors") as writer:
        save_dense(writer, vectors, workspace, flags.dtype)
