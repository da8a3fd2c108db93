"""What all stages do alike: check options and files first, and publish outputs only after success."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Concatenate, ParamSpec, TypedDict, TypeVar, get_args

from ngram2vec.data.native import fingerprint
from ngram2vec.data.outputs import Output, staging
from ngram2vec.data.text import STANDARD_INPUT
from ngram2vec.data.vocabulary import Vocabulary, read_vocabulary
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError, UsageError
from ngram2vec.stages.options import OPTIONS, Option
from ngram2vec.stages.presets import PRESETS

Read = Annotated[Path, "Read"]
Written = Annotated[Path, "Written"]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Resources(TypedDict, total=False):
    threads_num: int
    temp_dir: Path
    encoding: str
    errors: str


def role_of(annotation: Any) -> str | None:
    """Read or Written for such a path, optional or not."""
    roles = (getattr(part, "__metadata__", [None])[0] for part in (annotation, *get_args(annotation)))
    return next(filter(None, roles), None)


class Job:
    """One call of a stage."""

    def __init__(
        self, command: str, options: dict[str, Any], roles: dict[str, str], workspace: Workspace
    ) -> None:
        self.options, self.workspace = options, workspace
        self.given: set[str] = set()  # the options that came from the caller, not from a preset or a default
        self.inputs: list[Path] = []
        self.outputs: list[Output] = []
        read = {name: self.input(options[name]) for name, role in roles.items() if role == "Read"}
        ignored = {*roles, *Resources.__annotations__, "memory_size"} - {"encoding", "errors"}
        self.provenance = {
            "command": command,
            "options": {name: value for name, value in options.items() if name not in ignored},
            "inputs": {
                name: {
                    "name": path.name,
                    "fingerprint": None if path == STANDARD_INPUT else fingerprint(path),
                }
                for name, path in read.items()
            },
        }

    def input(self, path: Path) -> Path:
        if path != STANDARD_INPUT:
            if not path.exists():
                raise InputError(f"{path}: no such file; check the name, and that the stage before succeeded")
            if not os.access(path, os.R_OK):
                raise InputError(f"{path}: cannot be read; check its permissions")
            self.inputs.append(path.resolve())
        return path

    def output(self, path: Path) -> Output:
        """Call it before any long work: it fails at once if the path cannot be written."""
        if path == STANDARD_INPUT:
            raise UsageError("an output must be a file, so that it can appear whole; - is only for input")
        final = path.resolve()
        for taken in [*self.inputs, *(output.path.resolve() for output in self.outputs)]:
            if final.is_relative_to(taken) or (taken.is_relative_to(final) and final.suffix == ".n2v"):
                raise InputError(f"{path}: would overwrite an input or another output; name another file")
        if not self.outputs and self.options.get("temp_dir") is None:
            # The system's folder is often small, or held in memory.
            self.workspace.temp_dir = final.parent
        self.outputs.append(self.workspace.enter_context(staging(path, self.provenance)))
        return self.outputs[-1]

    def optional_output(self, path: Path | None) -> Output | None:
        return None if path is None else self.output(path)

    def vocabulary(self, path: Path | None) -> Vocabulary | None:
        return None if path is None else read_vocabulary(path, self.workspace)


def _workspace(options: dict[str, Any]) -> Workspace:
    workspace = Workspace()
    workspace.threads = options.get("threads_num", workspace.threads)
    workspace.memory = int(options.get("memory_size", workspace.memory / 1e9) * 1e9)
    workspace.temp_dir = options.get("temp_dir", workspace.temp_dir)
    workspace.encoding, workspace.errors = options.get("encoding", "utf-8"), options.get("errors", "strict")
    try:
        "".encode(workspace.encoding)
    except LookupError:
        raise UsageError(f"--encoding {workspace.encoding} is unknown; try utf-8, gbk or latin-1") from None
    if not workspace.temp_dir.is_dir():
        raise InputError(f"{workspace.temp_dir}: no such folder; make it, or name another with --temp_dir")
    return workspace


@contextmanager
def _running(function: Callable[..., Any], arguments: dict[str, Any]) -> Iterator[Job]:
    """Adds to `arguments` what their preset sets."""
    parameters, given = inspect.signature(function).parameters, set(arguments)
    if preset := arguments.get("preset"):
        presets = PRESETS[function.__name__]
        Option("", choices=tuple(presets)).check("preset", preset.lower())
        arguments.update(presets[preset.lower()] | arguments)
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    options = {name: value for name, value in (defaults | arguments).items() if value is not None}
    for name, value in options.items():
        OPTIONS[name].check(name, value)
    roles = {
        name: role for name, p in parameters.items() if name in options and (role := role_of(p.annotation))
    }
    with _workspace(options) as workspace:
        job = Job(function.__name__, options, roles, workspace)
        job.given = given
        yield job
        for output in job.outputs:
            output.publish()


def stage(function: Callable[Concatenate[Job, Arguments], Result]) -> Callable[Arguments, Result]:
    """Runs the function in a Job. Its keyword arguments are the flags, and its docstring is the help."""

    def call(*arguments: Any, **options: Any) -> Any:
        with _running(function, options) as job:
            return function(job, *arguments, **options)

    def generate(*arguments: Any, **options: Any) -> Iterator[Any]:
        with _running(function, options) as job:
            yield from function(job, *arguments, **options)  # type: ignore[misc]

    wrapper: Any = generate if inspect.isgeneratorfunction(function) else call
    return functools.update_wrapper(wrapper, function)
