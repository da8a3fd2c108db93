"""A stage's flags, as its signature declares them."""

import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_args, get_origin

from ngram2vec.errors import UsageError
from ngram2vec.stages.options import OPTIONS

Location = str | os.PathLike[str]
Read = Annotated[Location, "Read"]
Written = Annotated[Location, "Written"]
ReadMany = Annotated[Location | Sequence[Location], "Read"]
Tests = Location | Sequence[Location]
REQUIRED = inspect.Parameter.empty
WANTED = {bool: "True or False", int: "a whole number", float: "a number", str: "text", Path: "a path"}


class Resources(TypedDict, total=False):
    threads_num: int
    temp_dir: Location
    encoding: str
    errors: str


class Reusable(Resources, total=False):
    reuse: bool


class Distributed(Reusable, total=False):
    scheduler: str


class Supervised(Reusable, total=False):
    """What all SGD trainers take."""

    snapshots: int
    test_file: Tests
    checkpoint_interval: float
    checkpoint_dir: Location
    freeze: bool
    init_context_file: Read
    init_vector_file: Read


@dataclass(frozen=True)
class Flag:
    name: str
    annotation: Any
    default: Any
    positional: bool = False

    @property
    def role(self) -> str | None:
        """Read or Written, for a path."""
        return next((part for part in _parts(self.annotation) if part in ("Read", "Written")), None)

    @property
    def repeats(self) -> bool:
        origins: set[object] = set(map(get_origin, _parts(self.annotation)))
        return self.positional or not origins.isdisjoint([Sequence, Iterable])

    @property
    def type(self) -> type:
        if self.role or self.name.endswith("_dir"):
            return Path
        return next(part for part in _parts(self.annotation) if part in WANTED)

    def accept(self, value: Any) -> Any:
        """The value in the flag's own type and within its range: a list of them, if the flag repeats."""
        if not self.repeats:
            return self._one(value)
        if isinstance(value, Iterator) and self.name == "query":  # a prompt, which is not read ahead
            return map(self._one, value)
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return list(map(self._one, value if several else [value]))

    def _one(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        accepted = {bool: bool, int: numbers.Integral, float: numbers.Real}.get(self.type, str)
        if not isinstance(value, accepted) or (isinstance(value, bool) and self.type is not bool):
            raise UsageError(f"--{self.name} takes {WANTED[self.type]}, not {value!r}")
        option = OPTIONS[self.name]
        value = self.type(str(value).lower() if option.choices else value)
        option.check(self.name, value)
        return value


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


@cache
def flags_of(function: Callable[..., Any]) -> dict[str, Flag]:
    """The positional arguments count as one flag, and a TypedDict of further keywords as several."""
    flags = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY:
            flags.append(Flag(parameter.name, parameter.annotation, parameter.default))
        elif parameter.kind is parameter.VAR_POSITIONAL:
            flags.append(Flag(parameter.name, parameter.annotation, (), positional=True))
        elif parameter.kind is parameter.VAR_KEYWORD:
            (group,) = get_args(parameter.annotation)
            flags += [Flag(name, kind, None) for name, kind in reversed(group.__annotations__.items())]
    return {flag.name: flag for flag in flags}
