"""Merges several models' vectors into one set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np

from ngram2vec.cooccur.vocabulary import FROM_ANOTHER_RUN
from ngram2vec.core.arrays import Array
from ngram2vec.core.command import command, takes_names
from ngram2vec.core.flags import TINY, Option, Read, ReadMany, Written, paths_in
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import COMPOSE, OUTPUT_FILE, POOLING, SIZE, VECTORS, VOCAB_FILE
from ngram2vec.core.resources import ReuseFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import InputError, UsageError, shown
from ngram2vec.formats.vocabulary_files import read_vocabulary
from ngram2vec.text.tokenizer import Tokenizer, TokenizerFlags
from ngram2vec.text.tokens import Tokens
from ngram2vec.vectors.combining import combined, combined_with_phrases, predicted_by_subwords
from ngram2vec.vectors.model import Vectors
from ngram2vec.vectors.reading import read_dense
from ngram2vec.vectors.subword_fit import with_fitted_subwords
from ngram2vec.vectors.writing import write_vectors

SPELLING = Option(
    "Add a part of this weight: what each word's character n-grams predict of its vector in the first file. "
    "The result then has subword vectors for unknown words too.",
    (0, 1e6),
)
WEIGHT = Option("How much a file counts. Give one for each file, in their order, or none.", (TINY, 1e6))
CLEANED = Option(
    "The corpus was made by `clean`, with the flags of cleaning that are given here. The result stores them. "
    "Otherwise it inherits those of the first file that has any."
)
LEAST_SHARED = 0.01  # of the smaller vocabulary


@dataclass(frozen=True, kw_only=True)
class CombineFlags(TokenizerFlags, ReuseFlags):
    vectors: Annotated[ReadMany, VECTORS] = ()
    output_file: Annotated[Written, OUTPUT_FILE]
    weight: Annotated[float | Sequence[float], WEIGHT] = ()
    size: Annotated[int, SIZE] = 100
    spelling: Annotated[float | None, SPELLING] = None
    vocab_file: Annotated[Read | None, VOCAB_FILE] = None
    compose: Annotated[bool, COMPOSE] = False
    pooling: Annotated[str | None, POOLING] = None
    cleaned: Annotated[bool, CLEANED] = False

    revision: ClassVar[int] = 2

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
    to length 1 and weighted, and the result is the first --size principal components of all side by side.
    Use --compose if only the first file has phrases. With --vocab_file, frequent tokens count more in the
    components, and a *.n2v result stores the counts and pools sentences with weights.

    Example: ngram2vec combine cbow.n2v svd.n2v --weight 2 --weight 1 --size 300 --output_file vectors.txt
    """
    output, workspace, weights = job.output(flags.output_file), job.workspace, flags.weights
    parts = [read_dense(path, workspace) for path in paths_in(flags.vectors)]
    first = parts[0]
    for part in parts[1:]:
        _check_shared(first, part)
    counts = _counts(Path(flags.vocab_file), first.index, workspace) if flags.vocab_file else None
    if flags.spelling:
        parts.append(predicted_by_subwords(first, workspace.threads))
        weights.append(flags.spelling)
    merge = combined_with_phrases if flags.compose else combined
    result = first.with_rows(merge(parts, weights, flags.size, workspace.threads, counts))

    if flags.cleaned or flags.tokenizer != Tokenizer():
        result = replace(result, tokenizer=flags.tokenizer)
    else:
        result = replace(result, tokenizer=next((part.tokenizer for part in parts if part.tokenizer), None))
    if counts is not None:
        # The most frequent come first, as --max_vocab and other tools expect.
        ranked = first.index.ranked(counts, np.arange(len(counts)))
        result = replace(result, counts=counts, pooling="weighted").take(ranked)
    if flags.spelling is not None and output.is_native:
        result = with_fitted_subwords(result, workspace.threads)
    write_vectors(output, replace(result, pooling=flags.pooling or result.pooling), workspace)


def _check_shared(first: Vectors, other: Vectors) -> None:
    n_shared = int(np.count_nonzero(other.index.find(first.index) >= 0))
    if n_shared < LEAST_SHARED * min(len(first), len(other)):
        raise InputError(
            f"{other.origin.name}: shares {n_shared or 'no'} tokens with {first.origin.name}; are they in "
            "different languages or letter cases?"
        )


def _counts(path: Path, tokens: Tokens, workspace: Workspace) -> Array:
    vocabulary = read_vocabulary(path, workspace)
    ids = vocabulary.tokens.find(tokens)
    if ids.min() < 0:
        raise InputError(f"{path}: lacks {shown(tokens[int(ids.argmin())])}; {FROM_ANOTHER_RUN}")
    return vocabulary.counts[ids]
