"""Turns a function into a stage: checks the options of a call, runs it as a job, and publishes on success."""

import codecs
import difflib
import functools
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.flags import REQUIRED, Flag, flags_of
from ngram2vec.stages.job import Job
from ngram2vec.stages.options import PEERS_NAMES, Option
from ngram2vec.stages.presets import PRESETS

log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def workspace_for(options: dict[str, Any]) -> Workspace:
    workspace = Workspace()
    workspace.threads = options.get("threads_num", workspace.threads)
    workspace.memory = int(options.get("memory_size", workspace.memory / 1e9) * 1e9)
    workspace.temp_dir = options.get("temp_dir", workspace.temp_dir)
    encoding, workspace.errors = options.get("encoding", "utf-8"), options.get("errors", "strict")
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {encoding} is unknown; try utf-8, gbk or latin-1") from None
    try:
        codecs.lookup_error(workspace.errors)
    except (LookupError, ValueError):
        raise UsageError(f"--errors {workspace.errors} is unknown; try replace or ignore") from None
    workspace.encoding = codecs.lookup(encoding).name
    if "corpus_file" in options:  # the vocabulary that we wrote from it is UTF-8
        workspace.encoded = [*options["corpus_file"], *filter(None, [options.get("context_file")])]
    if not workspace.temp_dir.is_dir():
        raise InputError(f"{workspace.temp_dir}: no such folder; make it, or name another with --temp_dir")
    return workspace


def unknown_flag(command: str, name: str, known: list[str]) -> UsageError:
    bare = name.lower().lstrip("-")
    meant = name.lower().replace(bare, PEERS_NAMES.get(bare, bare))
    guesses = difflib.get_close_matches(meant, known, 1, 0.7)
    return UsageError(f"{command} takes no {name}" + "".join(f"; did you mean {g}?" for g in guesses))


def checked(command: str, flags: dict[str, Flag], keywords: dict[str, Any]) -> dict[str, Any]:
    for name in keywords.keys() - flags.keys():
        raise unknown_flag(command, name, list(flags))
    return {name: flags[name].accept(value) for name, value in keywords.items() if value is not None}


@contextmanager
def _running(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Iterator[tuple[Job, Callable[[], Any]]]:
    """Gives the job, and the call of the stage with the checked values and those of their preset."""
    command, flags = function.__name__, flags_of(function)
    positional = next((name for name, flag in flags.items() if flag.positional), None)
    if arguments and not positional:
        raise UsageError(f"{command} takes keyword arguments only")
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple):
        arguments = tuple(arguments[0])
    given = checked(command, flags, ({positional: arguments} if positional else {}) | keywords)
    required = [name for name, flag in flags.items() if flag.default is REQUIRED]
    if missing := [f"--{name}" for name in required if given.get(name) in (None, [])]:
        raise UsageError(f"{command} needs {' and '.join(missing)}")
    values = dict(given)
    if preset := given.get("preset"):
        Option("", choices=tuple(PRESETS[command])).check("preset", preset.lower())
        values = PRESETS[command][preset.lower()] | given
    defaults = {
        name: flag.default for name, flag in flags.items() if flag.default not in (REQUIRED, None, ())
    }
    options = {name: flags[name].accept(value) for name, value in defaults.items()} | values
    arguments = values.pop(positional) if positional else ()
    with workspace_for(options) as workspace:
        job = Job(command, flags, options, {name for name in given if given[name] is not False}, workspace)
        yield job, lambda: function(job, *arguments, **values)
        for output in job.outputs:
            output.publish()


def _without_job(wrapper: Any, function: Callable[..., Any]) -> Any:
    functools.update_wrapper(wrapper, function)
    signature = inspect.signature(function)
    wrapper.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return wrapper


def stage(function: Callable[Concatenate[Job, Arguments], Result]) -> Callable[Arguments, Result]:
    """Runs the function in a Job. Its keyword arguments are the flags, and its docstring is the help."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        with _running(function, arguments, keywords) as (job, run):
            if not (job.options.get("reuse") and job.is_current()):
                return run()
            log.info("%s: its output is current, and is reused", job.command)
            return None

    return _without_job(call, function)


def listing_stage(
    function: Callable[Concatenate[Job, Arguments], Iterator[Result]],
) -> Callable[Arguments, list[Result]]:
    """The same for a stage that yields results. Its `stream` hands each on as soon as it is there."""

    def stream(*arguments: Any, **keywords: Any) -> Iterator[Result]:
        with _running(function, arguments, keywords) as (_, run):
            yield from run()

    call = _without_job(lambda *arguments, **keywords: list(stream(*arguments, **keywords)), function)
    call.stream = stream
    return call
