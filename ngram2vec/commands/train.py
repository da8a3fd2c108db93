"""Anyone's raw text to good vectors. It chooses settings and calls the stages, and has no algorithm of its
own."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from ngram2vec.api import Vectors, load
from ngram2vec.commands.plans import Plan, Planner, StageCall
from ngram2vec.commands.recipes import Recipe, recipe_for
from ngram2vec.commands.work_folder import WorkFolder, work_folder_for
from ngram2vec.data.cleaning_rules import CleaningRules
from ngram2vec.errors import ADVICE_LOGGER, Error, InputError, UsageError
from ngram2vec.formats.vocabulary_files import read_vocabulary
from ngram2vec.job.calls import command
from ngram2vec.job.flags import About, ReadMany, Written, paths_in
from ngram2vec.job.job import Job
from ngram2vec.job.meanings import CORPUS_FILE, MIN_COUNT, MODEL_FILE, REPEATABLE, SIZE, SeedFlags
from ngram2vec.job.resources import MemoryFlags
from ngram2vec.runtime.workspace import Workspace
from ngram2vec.storage.folders import is_native
from ngram2vec.storage.outputs import staging
from ngram2vec.text.cleaning import CleaningFlags
from ngram2vec.text.corpus import Corpus, read_corpus
from ngram2vec.text.raw_sources import RawFile, SourceFlags, raw_files, write_texts

log = logging.getLogger(__name__)

FEWEST_TOKENS, FEW_TOKENS, FEWEST_WORDS = 10_000, 100_000, 20
TEXTS = About(
    "In place of corpus_file: any iterable of strings, or of lists of tokens.",
    changes_result=False,
    is_python_only=True,
)
DRY_RUN = About(
    "Count the text, and print the stage commands with the time, memory and disk to expect.",
    changes_result=False,
)


@dataclass(frozen=True, kw_only=True)
class TrainFlags(SourceFlags, CleaningFlags, SeedFlags, MemoryFlags):
    corpus_file: Annotated[ReadMany, CORPUS_FILE] = ()
    texts: Annotated[Iterable[str] | Iterable[Sequence[str]] | None, TEXTS] = None
    model_file: Annotated[Written | None, MODEL_FILE] = None
    min_count: Annotated[int | None, MIN_COUNT] = None
    size: Annotated[int | None, SIZE] = None
    repeatable: Annotated[bool, REPEATABLE] = False
    dry_run: Annotated[bool, DRY_RUN] = False

    def check(self) -> None:
        if bool(self.corpus_file) == (self.texts is not None):
            raise UsageError("train needs --corpus_file, or else in Python `texts`")
        if isinstance(self.texts, str | bytes | os.PathLike) or hasattr(self.texts, "columns"):
            raise UsageError("`texts` is a list of texts or one column of a table; a file is `corpus_file`")
        if self.model_file and not is_native(Path(self.model_file)):
            raise UsageError(
                f"{self.model_file}: name the model *.n2v; `ngram2vec convert` then makes other formats"
            )


@command(TrainFlags)
def train(flags: TrainFlags, job: Job) -> Vectors | Plan:
    """Makes good word vectors from raw text: files and folders of prose, CSV, TSV and JSON Lines with
    --text_column, and MediaWiki's XML dumps. It cleans the text, chooses a recipe for its size, and calls the
    stages. Run again after a kill, it goes on from what was finished.

    Example: ngram2vec train --corpus_file reviews.csv --text_column review --model_file reviews.n2v
    """
    if flags.model_file:
        model = Path(flags.model_file)
        job.check_is_no_input(model)
        with staging(model):  # which checks that it can be written
            job.workspace.temp_dir = Path(flags.temp_dir or model.resolve().parent)
    else:
        model = Path("model.n2v") if flags.dry_run else job.workspace.folder / "model.n2v"
    folder = work_folder_for(model, flags.temp_dir if flags.model_file else None)
    if flags.dry_run:
        with _quiet_stages():
            return _dry_run(flags, job, folder, model)

    work = WorkFolder(folder, job)
    with _quiet_stages():
        try:
            plan = _prepared(flags, job, work, model)
        except Error:
            if not work.holds_this_corpus() or not (folder / "counts.n2v").exists():
                work.remove()
            raise
        for line in plan.summary():
            log.info("%s", line)
        for number, call in enumerate(plan.calls, 1):
            log.info("step %d of %d: %s", number, len(plan.calls), call.name)
            call.run()
    work.remove()
    return load(model, threads_num=flags.threads_num)


@contextmanager
def _quiet_stages() -> Iterator[None]:
    """Their advice names flags that `train` does not have."""
    advice = logging.getLogger(ADVICE_LOGGER)
    was_disabled, advice.disabled = advice.disabled, True
    try:
        yield
    finally:
        advice.disabled = was_disabled


def _dry_run(flags: TrainFlags, job: Job, folder: Path, model: Path) -> Plan:
    """The text is cleaned and counted in a temporary folder, and the commands name the real one."""
    trial = _planner(flags, job.workspace.folder)
    source = _source(flags, trial.folder, job.workspace)
    if source.cleaning:
        source.cleaning_call(trial).run()
    recipe, n_tokens, n_words = _measured(flags, source, trial, job.workspace)
    planner = _planner(flags, folder)
    plan = _plan(planner, source, recipe, n_tokens, n_words, model, job.workspace.threads)
    first_calls = [source.cleaning_call(planner)] if source.cleaning else []
    return replace(
        plan, calls=[*first_calls, planner.vocabulary(source.corpus(planner), recipe), *plan.calls]
    )


def _prepared(flags: TrainFlags, job: Job, work: WorkFolder, model: Path) -> Plan:
    """Cleans and counts the text, and plans the rest."""
    planner = _planner(flags, work.path)
    source = _source(flags, work.path, job.workspace)
    if not (work.holds_this_corpus() and (not source.cleaning or (work.path / "corpus.txt").exists())):
        work.forget_corpus()
        if source.cleaning:
            log.info("cleaning the text")
            source.cleaning_call(planner).run()
        work.remember_corpus()
    recipe, n_tokens, n_words = _measured(flags, source, planner, job.workspace)
    return _plan(planner, source, recipe, n_tokens, n_words, model, job.workspace.threads)


def _planner(flags: TrainFlags, folder: Path) -> Planner:
    resources = {"threads_num": flags.threads_num, "memory_size": flags.memory_size}
    return Planner(folder, {"seed": flags.seed, "reuse": True, "repeatable": flags.repeatable, **resources})


@dataclass(frozen=True)
class Source:
    """The text, with the flags of `clean` if it has to go through that. `decoding` has --encoding and
    --errors."""

    paths: list[Path]
    rules: CleaningRules
    decoding: dict[str, Any]
    cleaning: dict[str, Any] | None

    def cleaning_call(self, planner: Planner) -> StageCall:
        files = {"input_file": self.paths, "output_file": planner.folder / "corpus.txt"}
        return planner.call("clean", **files, **(self.cleaning or {}), **self.decoding)

    def corpus(self, planner: Planner) -> dict[str, Any]:
        if self.cleaning:
            return {"corpus_file": [planner.folder / "corpus.txt"]}
        return {"corpus_file": self.paths, **self.decoding}


def _source(flags: TrainFlags, folder: Path, workspace: Workspace) -> Source:
    if flags.texts is not None:
        path = folder / "texts.txt"
        are_tokens = write_texts(flags.texts, path)
        rules = CleaningRules(tokenized=True) if are_tokens else flags.rules
        return Source(
            [path], rules, {}, {**asdict(rules), "text_column": "text", "paragraphs": flags.paragraphs}
        )
    paths, paragraphs = paths_in(flags.corpus_file), flags.paragraphs
    files = raw_files(paths)
    if not (paragraphs or flags.tokenized or flags.text_columns):
        sample = [path for path in files[:: 1 + len(files) // 10] if path.is_file()]
        paragraphs = 2 * sum(RawFile(path, workspace).looks_wrapped for path in sample) > len(sample)
        if paragraphs:
            log.info("the lines look hard-wrapped, and are joined as by --paragraphs")
    cleaning = {**asdict(flags.rules), "text_column": flags.text_columns or None, "paragraphs": paragraphs}
    is_corpus = (
        flags.tokenized
        and not (paragraphs or flags.text_columns)
        and all(path.is_file() and RawFile(path, workspace).is_plain_prose for path in paths)
    )
    return Source(
        paths,
        flags.rules,
        {"encoding": flags.encoding, "errors": flags.errors},
        None if is_corpus else cleaning,
    )


def _measured(
    flags: TrainFlags, source: Source, planner: Planner, workspace: Workspace
) -> tuple[Recipe, int, int]:
    """The recipe, and the numbers of tokens and of words. It makes the vocabulary."""
    corpus = source.corpus(planner)
    n_tokens = sum(len(batch.tokens) for batch in read_corpus(Corpus.of(corpus["corpus_file"]), workspace))

    if n_tokens < FEWEST_TOKENS:
        raise InputError(
            f"the text has {n_tokens:,} words, which is too little to learn from; it takes "
            f"{FEWEST_TOKENS:,} at the least, and good vectors take a million"
        )
    if n_tokens < FEW_TOKENS:
        log.warning(
            "%s words are little text: only the frequent ones will get sensible neighbours", f"{n_tokens:,}"
        )
    recipe = recipe_for(n_tokens)
    recipe = replace(recipe, min_count=recipe.min_count if flags.min_count is None else flags.min_count)
    planner.vocabulary(corpus, recipe).run()
    words = read_vocabulary(planner.folder / "vocab.n2v", workspace).tokens
    n_words = int(np.count_nonzero(words.are_words))
    if n_words < FEWEST_WORDS:
        raise InputError(
            f"only {n_words} different words occur {recipe.min_count} times or more, which is too few to "
            "learn from; add more text, or lower --min_count"
        )
    if flags.size and flags.size > n_words // 2:
        raise InputError(f"{n_words:,} words can fill {n_words // 2} dimensions at the most; lower --size")
    size = flags.size or min(recipe.size, n_words // 4)
    return replace(recipe, size=size, order=int(words.orders.max())), n_tokens, n_words


def _plan(
    planner: Planner, source: Source, recipe: Recipe, n_tokens: int, n_words: int, model: Path, threads: int
) -> Plan:
    calls = planner.training(source.corpus(planner), recipe, n_tokens, source.rules, model)
    return Plan(recipe, n_tokens, n_words, threads, planner.folder, calls)
