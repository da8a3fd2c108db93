"""Vectors or a model to another format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from ngram2vec.data.subword_model import SubwordModel
from ngram2vec.data.vectors import BLOCK_VALUES, SparseVectors
from ngram2vec.errors import UsageError
from ngram2vec.evaluation.ensembles import EnsembleFlags
from ngram2vec.formats.vector_files import (
    check_takes_sparse,
    read_model_or_vectors,
    write_dense,
    write_model,
    write_sparse,
    write_word_vectors,
)
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, Read, Written
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import INPUT_FILE, OUTPUT_FILE
from ngram2vec.job.resources import ReuseFlags

NO_HEADER = About("Write text with no header line, as GloVe does.")
VECTORS_ONLY = About("Write only the word vectors, so that *.bin is word2vec's format.")


@dataclass(frozen=True, kw_only=True)
class ConvertFlags(EnsembleFlags, ReuseFlags):
    input_file: Annotated[Read, INPUT_FILE]
    output_file: Annotated[Written, OUTPUT_FILE]
    no_header: Annotated[bool, NO_HEADER] = False
    vectors_only: Annotated[bool, VECTORS_ONLY] = False

    revision: ClassVar[int] = 2

    def check(self) -> None:
        if self.output_vector_file and self.ensemble == "input":
            raise UsageError("--output_vector_file does nothing without --ensemble")


@command(ConvertFlags)
def convert(flags: ConvertFlags, job: Job) -> None:
    """Converts vectors or a model. The output's name picks its format: *.n2v is native; *.bin is fastText's
    for a model and word2vec's for vectors; anything else is text, which holds a model's word vectors.

    Example: ngram2vec convert --input_file cbow.n2v --output_file cbow.bin
    """
    path, output, workspace = Path(flags.input_file), job.output(flags.output_file), job.workspace
    as_text = not (output.is_native or output.is_binary)
    found = read_model_or_vectors(path, workspace)
    if flags.no_header and (not as_text or isinstance(found, SparseVectors)):
        raise UsageError("--no_header is only for dense vectors as text")
    if isinstance(found, SubwordModel):
        if not (as_text or flags.vectors_only or flags.ensemble != "input"):
            found.check_finite()
            write_model(output, found, workspace)
            return
        found = found.vectors()
    vectors = flags.ensembled(found, path, workspace)
    if isinstance(vectors, SparseVectors):
        check_takes_sparse(output)
        blocks = (vectors.matrix.rows(*span) for span in vectors.matrix.ranges(BLOCK_VALUES))
        write_sparse(output, vectors.tokens, vectors.matrix.n_columns, vectors.contexts, blocks, workspace)
    elif flags.vectors_only:
        write_word_vectors(output, vectors, workspace, header=not flags.no_header)
    else:
        write_dense(output, vectors, workspace, header=not flags.no_header)
