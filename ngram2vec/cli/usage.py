"""A stage's signature as a docopt usage text, and a command line as the stage's typed arguments."""

import inspect
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docopt import DocoptExit, docopt

from ngram2vec.errors import UsageError
from ngram2vec.stages.calls import unknown_flag
from ngram2vec.stages.flags import REQUIRED, WANTED, Flag, flags_of
from ngram2vec.stages.options import OPTIONS, Option
from ngram2vec.stages.presets import PRESETS

WIDTH, HELP_COLUMN = 100, 30
SPELLINGS = {"--processes_num": "--threads_num"}
PLACEHOLDERS = {int: "N", float: "X", str: "TEXT", Path: "PATH"}
PRINTING_OPTIONS = {"json": Option("Print each result as one JSON object, with all its details.")}
WITH_JSON = ("similarity_eval", "analogy_eval", "distance", "info")


def _spelt(flag: Flag) -> str:
    return f"--{flag.name}" if flag.type is bool else f"--{flag.name}={PLACEHOLDERS[flag.type]}"


def _help(flag: Flag, command: str) -> str:
    option = (OPTIONS | PRINTING_OPTIONS)[flag.name]
    text = f"{flag.role}: {option.help}" if flag.role else option.help
    if choices := PRESETS[command] if flag.name == "preset" else option.choices:
        text += f" One of {', '.join(choices)}."
    if flag.default not in (REQUIRED, None, ()) and flag.type is not bool:
        text += f" Default:\0{flag.default}."
    # docopt takes a line that starts with a dash for another option, so none may.
    lead = f"  {_spelt(flag)}  ".ljust(HELP_COLUMN)
    return textwrap.fill(
        text.replace(" -", "\0-"), WIDTH, initial_indent=lead, subsequent_indent=" " * HELP_COLUMN,
        break_on_hyphens=False,
    ).replace("\0", " ")  # fmt: skip


def _converted(flag: Flag, text: str) -> Any:
    try:
        return flag.type(text)
    except ValueError:
        raise UsageError(f"--{flag.name} takes {WANTED[flag.type]}, not {text!r}") from None


class Usage:
    def __init__(self, command: str, function: Callable[..., Any]) -> None:
        self.command, self.description = command, inspect.getdoc(function) or ""
        flags = flags_of(function).values()
        self.flags = [flag for flag in flags if not flag.positional]
        self.flags += [Flag("json", bool, False)] * (self.command in WITH_JSON)
        self.positional = "".join(flag.name.upper() for flag in flags if flag.positional)

    def text(self) -> str:
        summary, _, example = self.description.partition("\n\nExample: ")
        words = [f"Usage: ngram2vec {self.command}"]
        for flag in self.flags:
            if flag.default is REQUIRED:
                words.append(_spelt(flag) + "..." * flag.repeats)
            elif flag.repeats:
                words.append(f"[{_spelt(flag)}]...")
        words += ["[options]", *([f"[{self.positional}...]"] if self.positional else [])]
        options = [_help(flag, self.command) for flag in self.flags] + [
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
            elif flag.repeats:
                options[flag.name] = [_converted(flag, text) for text in value]
            else:
                options[flag.name] = _converted(flag, value)
        return list(found.get(self.positional, [])), options

    def _checked(self, words: list[str]) -> list[str]:
        """docopt says only that a line does not match, and accepts abbreviations; this names the fault."""
        flags = {f"--{flag.name}": flag for flag in self.flags}
        checked, given, remaining = [], set(), iter(words)
        listing = ""  # a flag that takes further paths, as a shell's wildcard gives them
        for word in remaining:
            name, equals, value = word.partition("=")
            name = SPELLINGS.get(name, name)
            if (word == "-" or not word.startswith("-")) and self.positional:
                checked.append(word)
                continue
            if listing and not word.startswith("-"):
                checked.append(f"{listing}={word}")
                continue
            if name not in flags:
                raise unknown_flag(self.command, name, list(flags))
            if name in given and not flags[name].repeats:
                raise UsageError(f"{name} is given twice")
            given.add(name)
            listing = name if flags[name].repeats and (flags[name].role or name == "--test_file") else ""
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
