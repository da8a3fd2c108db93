"""The program: finds the command, runs its stage, and turns errors into one line and an exit status."""

import difflib
import io
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import ngram2vec
from ngram2vec.cli.commands import ALIASES, COMMANDS, FUNCTIONS, overview
from ngram2vec.errors import InputError, UsageError

log = logging.getLogger("ngram2vec")


def run() -> None:
    # The stages spread BLAS calls over their own threads. This has to be said before NumPy loads.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))


def main(words: list[str]) -> int:
    try:
        _dispatch(words)
    except UsageError as error:
        command = f" {words[0]}" if words and words[0] in COMMANDS else ""
        return _fail(f"{error} (see `ngram2vec{command} --help`)", 2)
    except InputError as error:
        return _fail(str(error), 1)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}; no output was changed", 1)
    except MemoryError:
        return _fail("out of memory; lower --memory_size or --size, or raise --min_count", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return 0


def _fail(message: str, status: int) -> int:
    print("ngram2vec:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def _dispatch(words: list[str]) -> None:
    if not words:
        print(overview(), file=sys.stderr)
        raise UsageError("name a command")
    if words[0] == "help" and words[1:]:
        words = [words[1], "--help"]
    if words[0] in ("-h", "--help", "help", "--version"):
        print(f"ngram2vec {ngram2vec.__version__}" if words[0] == "--version" else overview())
        return
    command = ALIASES.get(words[0], words[0])
    if command not in COMMANDS:
        guesses = difflib.get_close_matches(command.lower().removesuffix(".py"), COMMANDS, 1)
        raise UsageError(f"there is no command {command}" + "".join(f"; did you mean {g}?" for g in guesses))

    from ngram2vec.cli.usage import Usage

    function = getattr(ngram2vec, FUNCTIONS.get(command, command))
    usage = Usage(command, function)
    if {"-h", "--help"} & {*words}:
        print(usage.text())
        return
    arguments, options = usage.parse(words[1:])
    as_json = options.pop("json", False)
    with _logging():
        if command == "distance" and "query" not in options:
            from ngram2vec.cli.reports import prompted_queries

            options["query"] = prompted_queries()
        found = getattr(function, "stream", function)(*arguments, **options)
        for result in found if isinstance(found, Iterator) else filter(None, [found]):
            from ngram2vec.cli.reports import report

            print(report(result, as_json), flush=True)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "warning: " * (record.levelno >= logging.WARNING) + record.getMessage()


@contextmanager
def _logging() -> Iterator[None]:
    """Logs go to standard error, with progress bars if that is a terminal."""
    from ngram2vec import parallel

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    if sys.stderr.isatty():
        parallel.progress = _progress_bar
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def _progress_bar(label: str, total: int | None) -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=" blocks", leave=False, delay=0.5) as bar:
        yield bar.update
