"""Runs one benchmark. Every module here that has a function `main` is one."""

import argparse
import ast
import importlib
import os
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def summaries() -> dict[str, str]:
    """Returns each benchmark's first sentence. It imports none of them, since some need an extra."""
    found = {}
    for path in sorted(FOLDER.glob("[a-z]*.py")):
        module = ast.parse(path.read_text("utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            found[path.stem] = " ".join((ast.get_docstring(module) or "").split()).partition(". ")[0]
    return found


parser = argparse.ArgumentParser(
    "python scripts/benchmark", description="Runs one benchmark. `NAME --help` gives its arguments."
)
names = parser.add_subparsers(dest="name", metavar="NAME", required=True)
for name, summary in summaries().items():
    names.add_parser(name, help=summary.replace("%", "%%"))
chosen = parser.parse_args(sys.argv[1:2]).name

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command line has it
sys.path[0], sys.argv = str(FOLDER.parent), [f"benchmark {chosen}", *sys.argv[2:]]
importlib.import_module(f"benchmark.{chosen}").main()
