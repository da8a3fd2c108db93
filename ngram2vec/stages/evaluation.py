"""Stages that score and explore vectors."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from ngram2vec.data.vector_files import read_vectors
from ngram2vec.data.vectors import DenseVectors, SparseVectors, Vectors
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.analogy import EPSILON, AnalogyScore, score_analogies
from ngram2vec.evaluation.datasets import Dataset, dataset, datasets
from ngram2vec.evaluation.neighbours import Neighbours, nearest
from ngram2vec.evaluation.similarity import SimilarityScore, score_similarity
from ngram2vec.evaluation.spaces import Space, ensembled, space_of
from ngram2vec.evaluation.testsets import AnalogySet, read_analogies, read_similarity
from ngram2vec.stages.job import Job, Read, Resources, stage

log = logging.getLogger(__name__)

CASE_RULE = "test words are lower-cased; the vectors' tokens are not"


@dataclass(frozen=True)
class Evaluation:
    test: str
    score: SimilarityScore | AnalogyScore
    settings: dict[str, Any]


@stage
def similarity_eval(
    job: Job,
    *,
    input_vector_file: Read,
    output_vector_file: Read | None = None,
    test_file: Sequence[str],
    ensemble: str = "input",
    sparse: bool = False,
    normalize: bool = False,
    no_normalize: bool = False,
    **_: Unpack[Resources],
) -> Iterator[Evaluation]:
    """Prints Spearman's correlation with people's ratings, over the pairs whose words are both known.

    Example: ngram2vec similarity_eval --input_vector_file sgns.input --test_file ws353
    """
    tests = [read_similarity(_test_path(job, name), job.workspace) for name in test_file]
    space = _space(
        job, input_vector_file, output_vector_file, ensemble, sparse, _unit(normalize, no_normalize)
    )
    settings = _settings(space, input_vector_file, ensemble)
    for name, test in zip(test_file, tests, strict=True):
        yield _checked(Evaluation(name, score_similarity(space, test), settings))


@stage
def analogy_eval(
    job: Job,
    *,
    input_vector_file: Read,
    output_vector_file: Read | None = None,
    test_file: Sequence[str],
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
    tests = [_analogies(job, name) for name in test_file]
    space = _space(
        job, input_vector_file, output_vector_file, ensemble, sparse, _unit(normalize, no_normalize)
    )
    settings = _settings(space, input_vector_file, ensemble) | {
        "protocol": protocol,
        "epsilon": EPSILON[protocol],
    }
    for name, test in zip(test_file, tests, strict=True):
        yield _checked(
            Evaluation(name, score_analogies(space, test, protocol, job.workspace.threads), settings)
        )


@stage
def distance(
    job: Job,
    *,
    vector_file: Read,
    query: Iterable[str] = (),
    top_num: int = 10,
    sparse: bool = False,
    normalize: bool = False,
    no_normalize: bool = False,
    **_: Unpack[Resources],
) -> Iterator[Neighbours]:
    """Lists the nearest words and, apart from them, the nearest n-grams. EXIT ends the prompt.

    Example: ngram2vec distance --vector_file sgns.input --query "new york"
    """
    space = _space(job, vector_file, None, "input", sparse, _unit(normalize, no_normalize))
    for phrase in query:
        yield nearest(space, phrase, top_num, job.workspace.threads)


@stage
def data(job: Job, *names: str) -> Iterator[Dataset | Path]:
    """Lists the test sets and text8 with their citations. With names, or `all`, fetches those and prints
    their paths. NGRAM2VEC_DATA names the folder; it is the user's cache otherwise.

    Example: ngram2vec data google text8
    """
    if not names:
        yield from datasets().values()
    for chosen in datasets().values() if names == ("all",) else list(map(dataset, names)):
        yield chosen.fetch()


def _test_path(job: Job, name: str) -> Path:
    is_path = Path(name).is_file() or "/" in name or "." in name or name == "-"
    return job.input(Path(name)) if is_path else dataset(name).fetch()


def _analogies(job: Job, name: str) -> AnalogySet:
    path = _test_path(job, name)
    test = read_analogies(path, job.workspace)
    if path != Path(name) and (sizes := dataset(name).sections):
        return replace(test, sections=[section for section, size in sizes.items() for _ in range(size)])
    return test


def _unit(normalize: bool, no_normalize: bool) -> bool:
    if normalize and no_normalize:
        raise UsageError("--normalize and --no_normalize contradict each other; pass one")
    return not no_normalize


def _space(job: Job, path: Path, context_path: Path | None, ensemble: str, sparse: bool, unit: bool) -> Space:
    words = read_vectors(path, job.workspace)
    if sparse and not isinstance(words, SparseVectors):
        raise InputError(f"{path}: holds dense vectors; leave out --sparse")
    if ensemble == "input":
        if context_path:
            log.info("%s is not used without --ensemble", context_path)
        return space_of(words, unit)
    if not isinstance(words, DenseVectors):
        raise UsageError(f"{path}: sparse vectors have no context vectors for --ensemble {ensemble}")
    contexts: Vectors | None = read_vectors(context_path, job.workspace) if context_path else words.contexts
    if contexts is None:
        raise UsageError(f"--ensemble {ensemble} needs the context vectors; pass --output_vector_file")
    if not isinstance(contexts, DenseVectors) or (ensemble == "add" and contexts.size != words.size):
        raise InputError(
            f"{context_path}: is not of the same kind and size as {path}; is it from another run?"
        )
    return space_of(ensembled(words, contexts, ensemble), unit)


def _settings(space: Space, path: Path, ensemble: str) -> dict[str, Any]:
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
