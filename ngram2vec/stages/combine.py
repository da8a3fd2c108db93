"""Several models' vectors to one set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.cooccur.vocabulary import FROM_ANOTHER_RUN
from ngram2vec.core.arrays import Array
from ngram2vec.core.command import command, takes_names
from ngram2vec.core.flags import TINY, Option, Read, ReadMany, Written, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import COMPOSE, OUTPUT_FILE, SIZE, VECTORS, VOCAB_FILE
from ngram2vec.core.resources import ReuseFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.plain_vectors import DenseVectors
from ngram2vec.formats.vector_files import read_vectors, write_dense
from ngram2vec.formats.vocabulary_files import read_vocabulary
from ngram2vec.text.tokenizer import Tokenizer, TokenizerFlags
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.combining import combined, combined_with_phrases, spelt_part
from ngram2vec.vectors.subword_fit import with_fitted_spelling

SPELLING = Option(
    "Add a part of this weight: what each word's character n-grams predict of its vector in the first "
    "file. The "
    "result then has vectors for unknown words too.",
    (0, 1e6),
)
WEIGHT = Option("How much a file counts. One for each file, in their order; all 1 unless given.", (TINY, 1e6))


@dataclass(frozen=True, kw_only=True)
class CombineFlags(TokenizerFlags, ReuseFlags):
    vectors: Annotated[ReadMany, VECTORS] = ()
    output_file: Annotated[Written, OUTPUT_FILE]
    weight: Annotated[float | Sequence[float], WEIGHT] = ()
    size: Annotated[int, SIZE] = 100
    spelling: Annotated[float | None, SPELLING] = None
    vocab_file: Annotated[Read | None, VOCAB_FILE] = None
    compose: Annotated[bool, COMPOSE] = False

    @property
    def weights(self) -> list[float]:
        given = list(self.weight) if isinstance(self.weight, Sequence) else [self.weight]
        return given or [1.0 for _ in paths_in(self.vectors)]

    def check(self) -> None:
        if not self.vectors or len(self.weights) != len(paths_in(self.vectors)):
            raise UsageError("name one or more files of vectors, and either no --weight or one for each")
        if self.tokenizer != Tokenizer() and not self.vocab_file:
            raise UsageError("the flags of cleaning do nothing without --vocab_file")


@takes_names
@command(CombineFlags)
def combine(flags: CombineFlags, job: Job) -> None:
    """Merges several models' vectors into one set, for the tokens of the first. Each model is centred, scaled
    to length 1 and weighted; the result is the first --size principal components of all side by side.
    --compose is for phrases that only the first file has. With --vocab_file, a *.n2v result is a model like
    `train`'s, which carries the counts, and the rules by which the corpus was cleaned.

    Example: ngram2vec combine cbow.n2v svd.n2v --weight 2 --weight 1 --size 300 --output_file vectors.txt
    """
    output, parts = job.output(flags.output_file), []
    for path in paths_in(flags.vectors):
        part = read_vectors(path, job.workspace)
        if not isinstance(part, DenseVectors):
            raise InputError(f"{path}: holds sparse vectors; make them dense with ppmi2svd")
        parts.append(part)
    threads, weights = job.workspace.threads, flags.weights
    counts = _counts(Path(flags.vocab_file), parts[0].tokens, job.workspace) if flags.vocab_file else None
    if flags.spelling:
        parts.append(spelt_part(parts[0], threads))
        weights.append(flags.spelling)
    if flags.compose:
        result = combined_with_phrases(parts, weights, flags.size, threads, counts)
    else:
        result = combined(parts, weights, flags.size, threads, counts)
    if counts is not None:
        # The most frequent first, as --max_vocab and other tools expect.
        result = replace(result, cleaning=flags.tokenizer).take(
            result.tokens.ranked(counts, np.arange(len(counts)))
        )
    if flags.spelling is not None and output.is_native:
        result = with_fitted_spelling(result, threads)
    write_dense(output, result, job.workspace)


def _counts(path: Path, tokens: Tokens, workspace: Workspace) -> Array:
    vocabulary = read_vocabulary(path, workspace)
    ids = vocabulary.tokens.find(tokens)
    if ids.min() < 0:
        raise InputError(f"{path}: lacks {shown(tokens[int(ids.argmin())])}; {FROM_ANOTHER_RUN}")
    return vocabulary.counts[ids]
