"""Several models' vectors to one set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from ngram2vec.data.vectors import DenseVectors
from ngram2vec.errors import InputError, UsageError
from ngram2vec.formats.vector_files import read_vectors, write_dense
from ngram2vec.job.calls import command, takes_names
from ngram2vec.job.flags import TINY, About, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import OUTPUT_FILE, SIZE, VECTORS
from ngram2vec.job.resources import ReuseFlags
from ngram2vec.models.combining import combined

WEIGHT = About("How much a file counts. One for each file, in their order; all 1 unless given.", (TINY, 1e6))


@dataclass(frozen=True, kw_only=True)
class CombineFlags(ReuseFlags):
    vectors: Annotated[ReadMany, VECTORS] = ()
    output_file: Annotated[Written, OUTPUT_FILE]
    weight: Annotated[float | Sequence[float], WEIGHT] = ()
    size: Annotated[int, SIZE] = 100

    @property
    def weights(self) -> list[float]:
        given = list(self.weight) if isinstance(self.weight, Sequence) else [self.weight]
        return given or [1.0 for _ in paths_in(self.vectors)]

    def check(self) -> None:
        if not self.vectors or len(self.weights) != len(paths_in(self.vectors)):
            raise UsageError("name one or more files of vectors, and either no --weight or one for each")


@takes_names
@command(CombineFlags)
def combine(flags: CombineFlags, job: Job) -> None:
    """Merges several models' vectors into one set, for the tokens of the first. Each model is centred, scaled
    to length 1 and weighted; the result is the first --size principal components of all side by side.

    Example: ngram2vec combine cbow.n2v svd.n2v --weight 2 --weight 1 --size 300 --output_file vectors.txt
    """
    output, parts = job.output(flags.output_file), []
    for path in paths_in(flags.vectors):
        part = read_vectors(path, job.workspace)
        if not isinstance(part, DenseVectors):
            raise InputError(f"{path}: holds sparse vectors; make them dense with ppmi2svd")
        parts.append(part)
    write_dense(output, combined(parts, flags.weights, flags.size, job.workspace.threads), job.workspace)
