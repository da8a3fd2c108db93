"""The same seed gives the same bytes on any number of threads."""

import shutil
import time
from contextlib import chdir

import pytest
from helpers import TRAINERS, contents, prepare_training, start, turns_saved, zipf_text

from ngram2vec.cli.main import main

REPEATABLE = {
    name: line + " --repeatable" * (name in ("cbow", "skipgram", "sent2vec"))
    for name, line in TRAINERS.items()
}
REPEATABLE["bigrams"] = (
    "corpus2sgns --corpus_file corpus --vocab_file bigrams --sub 0.01 --win 2 --cooccur ngram_ngram"
)
REPEATABLE["frequent n-grams"] = (
    "corpus2cbow --corpus_file corpus --sub 0.01 --order 3 --ngram_min_count 3 --repeatable"
)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    def run(line):
        assert main(line.split()) == 0

    with chdir(folder := tmp_path_factory.mktemp("prepared")):
        prepare_training(run, zipf_text(150_000, 4000))
        run("corpus2vocab --corpus_file corpus --vocab_file bigrams --min_count 5 --feature ngram")
    return folder


@pytest.fixture(autouse=True)
def text(own_folder, prepared):
    shutil.copytree(prepared, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", REPEATABLE)
def test_the_threads_change_nothing_and_the_seed_does(run, name):
    line = f"{REPEATABLE[name]} --size 8 --iter 2"
    for threads in (1, 2, 7, 64):
        run(f"{line} --input_vector_file {threads}.n2v --threads_num {threads}")
    run(f"{line} --input_vector_file other.n2v --seed 1")
    assert contents("1.n2v") == contents("2.n2v") == contents("7.n2v") == contents("64.n2v")
    assert contents("1.n2v") != contents("other.n2v")


@pytest.mark.parametrize("name", TRAINERS)
def test_a_killed_run_resumes_on_other_threads(run, name):
    line = f"{REPEATABLE[name]} --size 8 --iter 8"
    run(f"{line} --input_vector_file unbroken.n2v --threads_num 1")
    line += " --input_vector_file out.n2v --checkpoint_dir state"
    with start(f"{line} --checkpoint_interval 0 --threads_num 2") as process:
        while not turns_saved():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.001)
        process.kill()
    assert "resuming" in run(f"{line} --threads_num 7").err
    assert contents("out.n2v") == contents("unbroken.n2v")
