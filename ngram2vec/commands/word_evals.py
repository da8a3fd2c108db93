"""Vectors to their scores on word similarity and on analogies."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from ngram2vec.core.command import command
from ngram2vec.core.flags import Locations, Read
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import COMPOSE, INPUT_VECTOR_FILE, PROTOCOL, TEST_FILE
from ngram2vec.core.resources import ResourceFlags
from ngram2vec.core.workspace import Workspace
from ngram2vec.evaluation.analogy import EPSILON, AnalogyScore, score_analogies
from ngram2vec.evaluation.named_sets import MatchingFlags, named_test_sets
from ngram2vec.evaluation.sentences import SentenceScore
from ngram2vec.evaluation.similarity import SimilarityScore, score_similarity
from ngram2vec.evaluation.testsets import TestSet, read_analogies, read_similarity
from ngram2vec.formats.plain_vectors import SparseVectors
from ngram2vec.formats.vector_files import read_vectors
from ngram2vec.vectors.composing import with_composed
from ngram2vec.vectors.ensembles import EnsembleFlags
from ngram2vec.vectors.lookup import CASE_RULES
from ngram2vec.vectors.similarity_index import Space, SpaceFlags

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    test: str
    score: SimilarityScore | AnalogyScore | SentenceScore
    settings: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class EvalFlags(MatchingFlags, EnsembleFlags, SpaceFlags, ResourceFlags):
    input_vector_file: Annotated[Read, INPUT_VECTOR_FILE]
    test_file: Annotated[Locations, TEST_FILE]
    compose: Annotated[bool, COMPOSE] = False

    def space_for(self, test: TestSet, space: Space) -> Space:
        return with_composed(space, test.items) if self.compose else space


@dataclass(frozen=True, kw_only=True)
class AnalogyEvalFlags(EvalFlags):
    protocol: Annotated[str, PROTOCOL] = "zhao"


@command(EvalFlags)
def similarity_eval(flags: EvalFlags, job: Job) -> Iterator[Evaluation]:
    """Prints Spearman's correlation with people's ratings, over the pairs whose words are both known.

    Example: ngram2vec similarity_eval --input_vector_file sgns.input --test_file ws353
    """
    tests = named_test_sets(flags.test_file, read_similarity, job, flags.columns)
    space, settings = _space_and_settings(flags, job.workspace)
    for name, test in tests:
        if test.are_sentences:
            log.warning("%s: is a set of sentences, which sentence_eval scores", name)
        yield _checked(Evaluation(name, score_similarity(flags.space_for(test, space), test), settings))


@command(AnalogyEvalFlags)
def analogy_eval(flags: AnalogyEvalFlags, job: Job) -> Iterator[Evaluation]:
    """Prints the accuracy of 3CosAdd and of 3CosMul. Candidates are all tokens that are not n-grams.

    Example: ngram2vec analogy_eval --input_vector_file sgns.input --test_file google
    """
    tests = named_test_sets(flags.test_file, read_analogies, job, flags.columns)
    space, settings = _space_and_settings(flags, job.workspace)
    settings |= {"protocol": flags.protocol, "epsilon": EPSILON[flags.protocol]}
    for name, test in tests:
        score = score_analogies(flags.space_for(test, space), test, flags.protocol, job.workspace.threads)
        yield _checked(Evaluation(name, score, settings))


def _space_and_settings(flags: EvalFlags, workspace: Workspace) -> tuple[Space, dict[str, Any]]:
    path = Path(flags.input_vector_file)
    space = flags.space(flags.ensembled(read_vectors(path, workspace), path, workspace), path, flags.case)
    return space, {
        "vectors": str(path),
        "tokens": len(space.vectors.tokens),
        "sparse": isinstance(space.vectors, SparseVectors),
        "ensemble": flags.ensemble,
        "compose": flags.compose,
        "normalize": space.normalize,
        "case": f"{flags.case}: {CASE_RULES[flags.case]}",
    }


def _checked(evaluation: Evaluation) -> Evaluation:
    if not evaluation.score.seen:
        log.warning(
            "%s: the vectors know none of its items (--case %s)", evaluation.test, evaluation.settings["case"]
        )
    elif isinstance(evaluation.score, SimilarityScore) and evaluation.score.spearman is None:
        log.warning(
            "%s: there is no correlation, since the ratings or the cosines are all equal", evaluation.test
        )
    return evaluation
