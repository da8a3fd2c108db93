"""Stages that score and explore vectors."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from ngram2vec.data.vector_files import read_vectors
from ngram2vec.data.vectors import SparseVectors
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.analogy import EPSILON, AnalogyScore, score_analogies
from ngram2vec.evaluation.datasets import Dataset, dataset, datasets
from ngram2vec.evaluation.neighbours import Neighbours, nearest
from ngram2vec.evaluation.similarity import SimilarityScore, score_similarity
from ngram2vec.evaluation.spaces import Space, space_of
from ngram2vec.evaluation.testsets import read_analogies, read_similarity
from ngram2vec.stages.calls import listing_stage
from ngram2vec.stages.flags import Location, Read, Resources, Tests
from ngram2vec.stages.inputs import test_sets, with_ensemble
from ngram2vec.stages.job import Job

log = logging.getLogger(__name__)

CASE_RULE = "test words are lower-cased; the vectors' tokens are not"


@dataclass(frozen=True)
class Evaluation:
    test: str
    score: SimilarityScore | AnalogyScore
    settings: dict[str, Any]


@listing_stage
def similarity_eval(
    job: Job,
    *,
    input_vector_file: Read,
    output_vector_file: Read | None = None,
    test_file: Tests,
    ensemble: str = "input",
    sparse: bool = False,
    normalize: bool = False,
    no_normalize: bool = False,
    **_: Unpack[Resources],
) -> Iterator[Evaluation]:
    """Prints Spearman's correlation with people's ratings, over the pairs whose words are both known.

    Example: ngram2vec similarity_eval --input_vector_file sgns.input --test_file ws353
    """
    tests = test_sets(job, read_similarity)
    space = _space(
        job, input_vector_file, output_vector_file, ensemble, sparse, _unit(normalize, no_normalize)
    )
    settings = _settings(space, input_vector_file, ensemble)
    for name, test in tests:
        yield _checked(Evaluation(name, score_similarity(space, test), settings))


@listing_stage
def analogy_eval(
    job: Job,
    *,
    input_vector_file: Read,
    output_vector_file: Read | None = None,
    test_file: Tests,
    protocol: str = "zhao",
    ensemble: str = "input",
    sparse: bool = False,
    normalize: bool = False,
    no_normalize: bool = False,
    **_: Unpack[Resources],
) -> Iterator[Evaluation]:
    """Prints the accuracy of 3CosAdd and of 3CosMul. Candidates are all tokens that are not n-grams.

    Example: ngram2vec analogy_eval --input_vector_file sgns.input --test_file google
    """
    tests = test_sets(job, read_analogies)
    space = _space(
        job, input_vector_file, output_vector_file, ensemble, sparse, _unit(normalize, no_normalize)
    )
    settings = _settings(space, input_vector_file, ensemble) | {
        "protocol": protocol,
        "epsilon": EPSILON[protocol],
    }
    for name, test in tests:
        yield _checked(
            Evaluation(name, score_analogies(space, test, protocol, job.workspace.threads), settings)
        )


@listing_stage
def distance(
    job: Job,
    *,
    vector_file: Read,
    query: str | Iterable[str] = (),
    top_num: int = 10,
    sparse: bool = False,
    normalize: bool = False,
    no_normalize: bool = False,
    **_: Unpack[Resources],
) -> Iterator[Neighbours]:
    """Lists the nearest words and, apart from them, the nearest n-grams. Without --query it prompts
    until EXIT.

    Example: ngram2vec distance --vector_file sgns.input --query "new york"
    """
    space = _space(job, vector_file, None, "input", sparse, _unit(normalize, no_normalize))
    for phrase in query:
        if len(phrase.split()) > 1 and space.vectors.tokens.orders.max() == 1:
            log.warning(
                "%s has no n-grams; the pair-based trainers add them with --input_order 2", vector_file
            )
        yield nearest(space, phrase, top_num, job.workspace.threads)


@listing_stage
def fetch_data(job: Job, *names: str) -> Iterator[Dataset | Path]:
    """Lists the test sets and text8 with their citations. With names, or `all`, fetches those and prints
    their paths. NGRAM2VEC_DATA names the folder; it is the user's cache otherwise.

    Example: ngram2vec data google text8
    """
    if not names:
        yield from datasets().values()
    for chosen in datasets().values() if names == ("all",) else list(map(dataset, names)):
        yield chosen.fetch()


def _unit(normalize: bool, no_normalize: bool) -> bool:
    if normalize and no_normalize:
        raise UsageError("--normalize and --no_normalize contradict each other; pass one")
    return not no_normalize


def _space(
    job: Job, path: Location, context_path: Location | None, ensemble: str, sparse: bool, unit: bool
) -> Space:
    words = read_vectors(Path(path), job.workspace)
    if sparse and not isinstance(words, SparseVectors):
        raise InputError(f"{path}: holds dense vectors; leave out --sparse")
    return space_of(with_ensemble(job, words, path, context_path, ensemble), unit)


def _settings(space: Space, path: Location, ensemble: str) -> dict[str, Any]:
    return {
        "vectors": str(path),
        "tokens": len(space.vectors.tokens),
        "sparse": isinstance(space.vectors, SparseVectors),
        "ensemble": ensemble,
        "normalize": space.normalize,
        "case": CASE_RULE,
    }


def _checked(evaluation: Evaluation) -> Evaluation:
    if not evaluation.score.seen:
        log.warning("%s: the vectors know none of its items (%s)", evaluation.test, CASE_RULE)
    elif isinstance(evaluation.score, SimilarityScore) and evaluation.score.spearman is None:
        log.warning(
            "%s: there is no correlation, since the ratings or the cosines are all equal", evaluation.test
        )
    return evaluation
