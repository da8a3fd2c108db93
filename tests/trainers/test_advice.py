"""The stages warn of settings that would give noise, and name the flag to change."""

from pathlib import Path

import pytest
from helpers import fields, topic_text, zipf_text


@pytest.fixture(autouse=True)
def corpus(own_folder):
    Path("corpus").write_text(zipf_text(30_000, 3000))


def test_a_minimum_count_that_leaves_little(run):
    assert (
        "--min_count" in run("corpus2vocab --corpus_file corpus --vocab_file vocab").err.split("warning")[1]
    )
    assert "warning" not in run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 3").err


def test_subsampling_that_leaves_little(run):
    run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 3")
    pairs = "corpus2pairs --corpus_file corpus --vocab_file vocab --pairs_file"
    assert "pass --sub auto" in run(f"{pairs} few").err
    assert "warning" not in run(f"{pairs} auto --sub auto").err
    run(f"{pairs} given --sub 0.01")
    assert fields("auto") == fields("given")
    cbow = "corpus2cbow --corpus_file corpus --model_file m.n2v --size 4 --char_buckets 9 --min_count 3"
    assert "pass --sub auto" in run(cbow).err
    assert "leaves only" not in run(f"{cbow} --sub auto").err


def test_vectors_that_have_collapsed(run):
    run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 3")
    sgns = "corpus2sgns --corpus_file corpus --vocab_file vocab --input_vector_file vectors --sub auto"
    assert "collapsed" in run(sgns).err
    Path("corpus").write_text(topic_text())
    run("corpus2vocab --corpus_file corpus --vocab_file vocab --min_count 3")
    assert "warning" not in run(sgns).err
