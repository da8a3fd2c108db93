"""What the stages that train by SGD share: warm start, checkpoints, scores along the way, and the outputs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ngram2vec.data.subword_model import SubwordModel
from ngram2vec.data.vector_files import read_model_or_vectors, read_vectors, vectors_of, write_word_vectors
from ngram2vec.data.vectors import DenseVectors, Vectors
from ngram2vec.errors import InputError, UsageError
from ngram2vec.evaluation.analogy import score_analogies
from ngram2vec.evaluation.similarity import score_similarity
from ngram2vec.evaluation.spaces import space_of
from ngram2vec.evaluation.testsets import SimilaritySet, TestSet, read_test_set
from ngram2vec.models.checkpoints import Checkpoints
from ngram2vec.models.training import Supervision
from ngram2vec.models.warm_start import WarmStart, without_lines
from ngram2vec.stages.flags import Location
from ngram2vec.stages.inputs import test_sets
from ngram2vec.stages.job import Job

CHECKPOINT_INTERVAL, SNAPSHOTS = 600, 10


def supervision_of(job: Job) -> Supervision:
    """Call it before any long work, since it checks the files that it names."""
    options, tests = job.options, test_sets(job, read_test_set)
    if "init_vector_file" not in options:
        job.refuse(["init_context_file", "freeze"], "--init_vector_file")
    if "checkpoint_dir" not in options:
        job.refuse(["checkpoint_interval"], "--checkpoint_dir")
        job.refuse(["snapshots"] * (not tests), "--test_file or --checkpoint_dir")
    warm = _warm_start(job) if "init_vector_file" in options else None
    checkpoints = _checkpoints(job, options["checkpoint_dir"]) if "checkpoint_dir" in options else None
    return Supervision(
        warm,
        checkpoints,
        options.get("snapshots", SNAPSHOTS if tests else 0),
        partial(_scores, tests, job.workspace.threads),
        checkpoints.snapshot if checkpoints and "snapshots" in options else None,
        job.statistics,
    )


def _warm_start(job: Job) -> WarmStart:
    def checked(vectors: Vectors, path: Path) -> DenseVectors:
        if not isinstance(vectors, DenseVectors):
            raise InputError(f"{path}: holds sparse vectors; training starts from dense ones")
        if vectors.size != job.options["size"]:
            raise InputError(
                f"{path}: has {vectors.size} dimensions, but --size is {job.options['size']}; they must "
                "be equal"
            )
        return vectors

    path, context_path = job.options["init_vector_file"], job.options.get("init_context_file")
    found = read_model_or_vectors(path, job.workspace)
    old = without_lines(checked(vectors_of(found, path, job.workspace), path))
    if context_path:
        old = replace(old, contexts=checked(read_vectors(context_path, job.workspace), context_path))
    return WarmStart(
        old, found if isinstance(found, SubwordModel) else None, job.options.get("freeze", False)
    )


def _checkpoints(job: Job, folder: Path) -> Checkpoints:
    if job.reads_a_stream():
        raise UsageError(
            "--checkpoint_dir needs inputs that are files, since a stream cannot be checked or read again"
        )
    taken = [*job.inputs, *(output.path.resolve() for output in job.outputs)]
    for path in taken:
        is_ours = path.parent == folder.resolve() and path.name.startswith(("checkpoint.", "snapshot-"))
        if is_ours or folder.resolve().is_relative_to(path):
            raise InputError(
                f"{folder}: checkpoints would overwrite {path.name}; name another --checkpoint_dir"
            )
    interval = job.options.get("checkpoint_interval", CHECKPOINT_INTERVAL)
    return Checkpoints(folder, interval, job.provenance("checkpoint_dir"), job.workspace)


def _scores(tests: list[tuple[str, TestSet]], threads: int, vectors: DenseVectors) -> dict[str, float]:
    """As the evaluators give them by default."""
    space, scores = space_of(vectors, normalize=True), {}
    for name, test in tests:
        if isinstance(test, SimilaritySet):
            scores[f"{name} spearman"] = score_similarity(space, test).spearman
        else:
            accuracy = score_analogies(space, test, "zhao", threads)
            scores |= {f"{name} add": accuracy.add, f"{name} mul": accuracy.mul}
    return {name: round(score, 4) for name, score in scores.items() if score is not None}


def vector_writer(job: Job, words: Location, contexts: Location | None) -> Callable[[DenseVectors], None]:
    """Checks both paths now, and gives the function that writes a model's two sides to them."""
    outputs = job.output(words), job.optional_output(contexts)

    def write(model: DenseVectors) -> None:
        for output, side in zip(outputs, (model, model.contexts), strict=True):
            if output and side:
                write_word_vectors(output, side, job.workspace)

    return write
