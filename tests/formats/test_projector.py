"""The two files for TensorBoard's projector."""

from pathlib import Path

import numpy as np
from helpers import write_dense

import ngram2vec

ROWS = {"cat": [1, -2.5], "new@$york": [3, 4], "\u3000": [5, 6], "a\x1bb": [7, 8], '"é': [9, 0.125]}


def test_each_vector_has_its_label_on_the_same_line(run):
    write_dense("vectors", ROWS)
    run("convert --input_file vectors --output_file words.tsv")
    np.testing.assert_array_equal(np.loadtxt("words.tsv", delimiter="\t"), list(ROWS.values()))
    labels = ["cat", "new york", "'\\u3000'", "a\\x1bb", '"é']
    assert Path("words_metadata.tsv").read_text(encoding="utf-8").split("\n") == [*labels, ""]
    run("convert --input_file vectors --output_file words.tsv --max_vocab 2 --joiner _")
    assert Path("words_metadata.tsv").read_text() == "cat\nnew_york\n"


def test_save_writes_the_same_two_files(run):
    write_dense("vectors", ROWS)
    run("convert --input_file vectors --output_file converted.tsv")
    ngram2vec.load("vectors").save("saved.tsv")
    for ending in (".tsv", "_metadata.tsv"):
        assert Path(f"saved{ending}").read_bytes() == Path(f"converted{ending}").read_bytes()


def test_neither_file_appears_if_one_cannot(refused):
    write_dense("words_metadata.tsv", ROWS)
    before = Path("words_metadata.tsv").read_bytes()
    assert "would overwrite" in refused("convert --input_file words_metadata.tsv --output_file words.tsv")
    assert Path("words_metadata.tsv").read_bytes() == before
    assert not Path("words.tsv").exists()
