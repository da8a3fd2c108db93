"""A command line to a command's keyword arguments, by its table of flags."""

from typing import Any

from ngram2vec.core.command import Stage, unknown_flag
from ngram2vec.core.flags import TYPE_NAMES, Flag, FlagTable, Option
from ngram2vec.errors import UsageError
from ngram2vec.registry import Entry

OTHER_SPELLINGS = {"--processes_num": "--threads_num"}
JSON_FLAG = Flag("json", bool, False, Option("Print each result as one JSON object, with all its details."))


def command_line_table(entry: Entry, stage: Stage) -> FlagTable:
    """The command's own flags that can be typed, and those that only its printing has."""
    table = {name: flag for name, flag in stage.table.items() if not flag.about.is_python_only}
    return table | {"json": JSON_FLAG} if entry.prints_json else table


def parse(command_name: str, table: FlagTable, words: list[str]) -> dict[str, Any]:
    """The flags that were given, in their types. Abbreviations are refused."""
    flags = {f"--{flag.name}": flag for flag in table.values() if not flag.about.is_positional}
    positional = next((flag for flag in table.values() if flag.about.is_positional), None)
    given: dict[str, Any] = {}
    last_flag: Flag | None = None
    remaining = iter(words)
    for word in remaining:
        if positional and (word == "-" or not word.startswith("-")):
            _store(given, positional, word)
        elif last_flag and last_flag.takes_wildcards and not word.startswith("-"):
            _store(given, last_flag, word)
        else:
            name, equals, value = word.partition("=")
            name = OTHER_SPELLINGS.get(name, name)
            if name not in flags:
                raise unknown_flag(command_name, name, list(flags))
            last_flag = flags[name]
            if last_flag.type is bool and equals:
                raise UsageError(f"{name} is a switch and takes no value")
            if last_flag.type is not bool:
                value = value if equals else next(remaining, "")
                if not value or value in flags:
                    raise UsageError(f"{name} needs a value")
            _store(given, last_flag, value)
            if last_flag.about.takes_pairs:
                _store(given, last_flag, _second_value(name, next(remaining, "")))
    return given


def _second_value(name: str, word: str) -> str:
    if not word or word.startswith("--"):
        raise UsageError(f"{name} takes two words; put a phrase in quotes")
    return word


def _typed(flag: Flag, text: str) -> Any:
    if flag.type is bool:
        return True
    try:
        return text if text.lower() in flag.words else flag.type(text)
    except ValueError:
        raise UsageError(f"--{flag.name} takes {TYPE_NAMES[flag.type]}, not {text!r}") from None


def _store(given: dict[str, Any], flag: Flag, text: str) -> None:
    if flag.repeats:
        given.setdefault(flag.name, []).append(_typed(flag, text))
    elif flag.name in given:
        raise UsageError(f"--{flag.name} is given twice")
    else:
        given[flag.name] = _typed(flag, text)
