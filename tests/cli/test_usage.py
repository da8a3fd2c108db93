import shlex
import subprocess
import sys

import pytest

import ngram2vec
from ngram2vec.cli.commands import COMMANDS, FUNCTIONS
from ngram2vec.cli.usage import Usage

VOCAB = "corpus2vocab --corpus_file c --vocab_file v"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example_that_parses(run, command):
    assert command in run("--help").out
    example = shlex.split(run(f"{command} --help").out.partition("Example:")[2].replace("\\\n", ""))
    function = getattr(ngram2vec, FUNCTIONS.get(command, command))
    arguments, options = Usage(command, function).parse(example[2:])
    assert example[:2] == ["ngram2vec", command]
    assert {f"--{name}" for name in options} == {word for word in example if word.startswith("--")}
    assert arguments or options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("corpus2vocb", "did you mean corpus2vocab?"),
        (f"{VOCAB} --min-count 3", "did you mean --min_count?"),
        ("corpus2vocab_multiproc --corpus_file c", "needs --vocab_file"),
        (f"{VOCAB} --min_count", "needs a value"),
        (f"{VOCAB} --min_count many", "whole number"),
        (f"{VOCAB} --min_count 1 --min_count 2", "twice"),
        (f"{VOCAB} --memory_size nan", "at least 0.01"),
        (f"{VOCAB} --threads_num -1", "at least 1"),
        (f"{VOCAB} --feature letters", "word, ngram"),
        (f"{VOCAB} --encoding klingon", "unknown"),
        ("corpus2vocab --corpus_file - --vocab_file v --order 3", "--feature ngram"),
        ("corpus2pairs --corpus_file - --vocab_file - --pairs_file p --overlap", "ngram_ngram"),
        ("counts2glove --counts_file c --input_vector_file v --negative 5", "takes no --negative"),
    ],
)
def test_wrong_usage_is_named(refused, line, message):
    assert message in refused(line, status=2)


def test_the_overview_loads_no_numpy():
    code = (
        "import sys; from ngram2vec.cli.main import main; main(['--help']); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
