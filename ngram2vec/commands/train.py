"""Anyone's raw text to good vectors. It chooses settings and calls the stages, and has no algorithm of its
own."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np

from ngram2vec.core.command import command
from ngram2vec.core.flags import Option, ReadMany, Written, paths_in
from ngram2vec.core.folders import is_native
from ngram2vec.core.job import Job
from ngram2vec.core.option_specs import CORPUS_FILE, MIN_COUNT, MODEL_FILE, REPEATABLE, SIZE
from ngram2vec.core.outputs import staging
from ngram2vec.core.workspace import Workspace
from ngram2vec.errors import Error, InputError, UsageError
from ngram2vec.formats.vocabulary_files import read_vocabulary
from ngram2vec.recipes.plan import Plan, Planner
from ngram2vec.recipes.recipe import Recipe, recipe_for
from ngram2vec.recipes.text_sources import FEWEST_TOKENS, RawText, RawTextFlags, quiet_stages
from ngram2vec.recipes.work_folder import WorkFolder, work_folder_for
from ngram2vec.text.documents import Documents
from ngram2vec.text.tokenizer import Tokenizer
from ngram2vec.vectors.model import Vectors
from ngram2vec.vectors.reading import load

log = logging.getLogger(__name__)

FEW_TOKENS, FEWEST_WORDS = 100_000, 20
TEXTS = Option(
    "In place of corpus_file: any iterable of strings or of lists of tokens, or a data frame with "
    "text_column.",
    changes_result=False,
    is_python_only=True,
)
DRY_RUN = Option(
    "Count the text, and print the stage commands with the time, memory and disk to expect.",
    changes_result=False,
)


@dataclass(frozen=True, kw_only=True)
class TrainFlags(RawTextFlags):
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
        if isinstance(self.texts, str | bytes | os.PathLike):
            raise UsageError("`texts` is a list of texts, a column or a data frame; a file is `corpus_file`")
        if self.model_file and not is_native(Path(self.model_file)):
            raise UsageError(
                f"{self.model_file}: name the model *.n2v; `ngram2vec convert` then makes other formats"
            )


@command(TrainFlags)
def train(flags: TrainFlags, job: Job) -> Vectors | Plan:
    """Makes good word vectors from raw text: files and folders of prose, tables with --text_column, and
    all else that `clean` reads. It cleans the text, chooses a recipe for its size, and calls the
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
        with quiet_stages():
            return _dry_run(flags, job, folder, model)

    work = WorkFolder(folder, job)
    with quiet_stages():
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
    return flags.planner(folder, reuse=True, repeatable=flags.repeatable)


def _source(flags: TrainFlags, folder: Path, workspace: Workspace) -> RawText:
    if flags.texts is None:
        return RawText.of_files(paths_in(flags.corpus_file), flags, workspace)
    path = folder / "texts.txt"
    documents = Documents.of_texts(flags.texts, flags.text_column)
    documents.save(path)
    rules = Tokenizer(tokenized=True) if documents.are_tokens else flags.tokenizer
    return RawText(
        [path], rules, {}, {**rules.flag_values(), "text_column": "text", "paragraphs": flags.paragraphs}
    )


def _measured(
    flags: TrainFlags, source: RawText, planner: Planner, workspace: Workspace
) -> tuple[Recipe, int, int]:
    """The recipe, and the numbers of tokens and of words. It makes the vocabulary."""
    corpus, n_tokens = source.corpus(planner), source.count_tokens(planner, workspace)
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
    planner: Planner, source: RawText, recipe: Recipe, n_tokens: int, n_words: int, model: Path, threads: int
) -> Plan:
    calls = planner.training(source.corpus(planner), recipe, n_tokens, source.rules, model)
    return Plan(recipe, n_tokens, n_words, threads, planner.folder, calls)
