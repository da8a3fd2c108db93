"""A stage's signature as a docopt usage text, and a command line as the stage's typed arguments."""

import difflib
import inspect
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from docopt import DocoptExit, docopt

from ngram2vec.errors import UsageError
from ngram2vec.stages.job import Resources, role_of
from ngram2vec.stages.options import OPTIONS, Option
from ngram2vec.stages.presets import PRESETS

WIDTH, HELP_COLUMN = 100, 30
SPELLINGS = {"--processes_num": "--threads_num"}
PLACEHOLDERS = {int: "N", float: "X", str: "TEXT", Path: "PATH"}
PRINTING_OPTIONS = {"json": Option("Print one JSON object for each test set, with sections and settings.")}
REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Flag:
    name: str
    annotation: Any
    default: Any

    @property
    def repeats(self) -> bool:
        return get_origin(self.annotation) in (Sequence, Iterable)

    @property
    def type(self) -> type:
        return Path if role_of(self.annotation) else (get_args(self.annotation) or [self.annotation])[0]

    @property
    def spelt(self) -> str:
        return f"--{self.name}" if self.type is bool else f"--{self.name}={PLACEHOLDERS[self.type]}"

    def help(self, command: str) -> str:
        option, role = (OPTIONS | PRINTING_OPTIONS)[self.name], role_of(self.annotation)
        text = f"{role}: {option.help}" if role else option.help
        if choices := PRESETS[command] if self.name == "preset" else option.choices:
            text += f" One of {', '.join(choices)}."
        if self.default not in (REQUIRED, None, ()) and self.type is not bool:
            text += f" Default:\0{self.default}."
        # docopt takes a line that starts with a dash for another option, so none may.
        lead = f"  {self.spelt}  ".ljust(HELP_COLUMN)
        return textwrap.fill(
            text.replace(" -", "\0-"), WIDTH, initial_indent=lead, subsequent_indent=" " * HELP_COLUMN,
            break_on_hyphens=False,
        ).replace("\0", " ")  # fmt: skip

    def convert(self, text: str) -> Any:
        try:
            if not text:
                raise ValueError
            return self.type(text.lower() if OPTIONS[self.name].choices else text)
        except ValueError:
            wanted = {int: "a whole number", float: "a number"}.get(self.type, "a value")
            raise UsageError(f"--{self.name} takes {wanted}, not {text!r}") from None


class Usage:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.command, self.description = function.__name__, inspect.getdoc(function) or ""
        self.flags: list[Flag] = []
        self.positional = ""
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY:
                self.flags.append(Flag(parameter.name, parameter.annotation, parameter.default))
            elif parameter.kind is parameter.VAR_POSITIONAL:
                self.positional = parameter.name.upper()
            elif parameter.kind is parameter.VAR_KEYWORD:
                self.flags += [Flag("json", bool, False)] if self.command.endswith("_eval") else []
                self.flags += [Flag(name, kind, None) for name, kind in Resources.__annotations__.items()]

    def text(self) -> str:
        summary, _, example = self.description.partition("\n\nExample: ")
        words = [f"Usage: ngram2vec {self.command}"]
        for flag in self.flags:
            if flag.default is REQUIRED:
                words.append(flag.spelt + "..." * flag.repeats)
            elif flag.repeats:
                words.append(f"[{flag.spelt}]...")
        words += ["[options]", *([f"[{self.positional}...]"] if self.positional else [])]
        options = [flag.help(self.command) for flag in self.flags] + [
            "  -h, --help".ljust(HELP_COLUMN) + "Show this text."
        ]
        example_lines = textwrap.wrap(
            " ".join(example.split()).replace(" ", "\0").replace("\0--", " --"), WIDTH - 6
        )
        return "\n\n".join(
            [
                textwrap.fill(summary.replace(" -", "\0-"), WIDTH, break_on_hyphens=False),
                textwrap.fill(" ".join(words), WIDTH, subsequent_indent=" " * 9, break_on_hyphens=False),
                "\n".join(["Options:", *options]),
                "Example:\n  " + " \\\n    ".join(example_lines),
            ]
        ).replace("\0", " ")

    def parse(self, words: list[str]) -> tuple[list[str], dict[str, Any]]:
        """The positional arguments, and the options that were given."""
        words = self._checked(words)
        try:
            found = docopt(
                self.text().partition("\n\nExample:")[0], [self.command, *words], default_help=False
            )
        except DocoptExit:
            raise UsageError(f"cannot make sense of {' '.join(words)!r}") from None
        options: dict[str, Any] = {}
        for flag in self.flags:
            if (value := found[f"--{flag.name}"]) in (None, False, []):
                continue
            if flag.type is bool:
                options[flag.name] = True
            else:
                options[flag.name] = list(map(flag.convert, value)) if flag.repeats else flag.convert(value)
        return list(found.get(self.positional, [])), options

    def _checked(self, words: list[str]) -> list[str]:
        """docopt says only that a line does not match, and accepts abbreviations; this names the fault."""
        flags = {f"--{flag.name}": flag for flag in self.flags}
        checked, given, remaining = [], set(), iter(words)
        for word in remaining:
            name, equals, value = word.partition("=")
            name = SPELLINGS.get(name, name)
            if not word.startswith("-") and self.positional:
                checked.append(word)
                continue
            if name not in flags:
                guesses = difflib.get_close_matches(name.lower(), flags, 1, 0.7)
                raise UsageError(
                    f"{self.command} takes no {name}" + "".join(f"; did you mean {g}?" for g in guesses)
                )
            if name in given and not flags[name].repeats:
                raise UsageError(f"{name} is given twice")
            given.add(name)
            if flags[name].type is bool:
                if equals:
                    raise UsageError(f"{name} is a switch and takes no value")
                checked.append(name)
                continue
            value = value if equals else next(remaining, "")
            if not value or value in flags:
                raise UsageError(f"{name} needs a value")
            checked.append(f"{name}={value}")
        if missing := [
            name for name, flag in flags.items() if flag.default is REQUIRED and name not in given
        ]:
            raise UsageError(f"{self.command} needs {' and '.join(missing)}")
        return checked
