"""Files that are passed to the wrong flag, or saved in another way."""

from pathlib import Path

import pytest
from helpers import contents, topic_text

PAIRS = "corpus2pairs --corpus_file corpus --sub 0"


@pytest.fixture(autouse=True)
def vocabulary(own_folder, run):
    Path("corpus").write_text(topic_text(50))
    run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 1")


@pytest.mark.parametrize("heading", ["token count\n", "Words of 2015 Wikipedia\r\n\r\nWord\tCount\r\n"])
def test_a_heading_above_a_vocabulary(run, heading):
    Path("headed").write_bytes(heading.encode() + Path("vocab").read_bytes())
    run(f"{PAIRS} --vocab_file vocab --pairs_file plain")
    assert "taken for a heading" in run(f"{PAIRS} --vocab_file headed --pairs_file pairs").err
    assert contents("pairs") == contents("plain")


def test_pairs_are_no_vocabulary(run, refused):
    run(f"{PAIRS} --vocab_file vocab --pairs_file pairs")
    assert "line 1: expected 'token count'" in refused(f"{PAIRS} --vocab_file pairs --pairs_file more")


def test_a_vocabulary_or_a_csv_file_is_no_vector_file(refused):
    Path("csv").write_text("a,1.0,2.0\n")
    assert "looks like a vocabulary" in refused("distance --vector_file vocab --query reda")
    assert "put blanks" in refused("distance --vector_file csv --query a")


def test_a_file_cut_inside_its_last_number_gets_a_warning(run):
    Path("vectors").write_text("2 2\na 1.25 2.5\nb 1.75 2.")
    assert "cut off" in run("distance --vector_file vectors --query a").err


def test_ppmi_with_only_zeros_gets_a_warning(run):
    run("corpus2counts --corpus_file corpus --vocab_file vocab --sub 0 --counts_file counts.n2v")
    assert "only zeros" in run("counts2ppmi --counts_file counts.n2v --ppmi_file ppmi --neg 1e6").err


def test_convert_refuses_a_format_that_would_change_the_model(run, refused):
    run("corpus2sent2vec --corpus_file corpus --model_file m.n2v --size 4 --sub 0")
    assert "--vectors_only" in refused("convert --input_file m.n2v --output_file m.bin", 2)
    assert "cannot hold tokens" in refused("convert --input_file m.n2v --output_file m.npy", 2)
    run("convert --input_file m.n2v --output_file m.bin --vectors_only")
