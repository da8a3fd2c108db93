"""A setting that is not given follows the size of the corpus."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import contents, mixed_text, topic_text, zipf_text

from ngram2vec.cooccur import defaults

FASTTEXT = {"min_count": 5, "sub": 1e-4, "iter": 5, "lr": 0.05}
ORIGINAL = [
    (defaults.VOCABULARY, {"min_count": 100}),
    (defaults.PAIRS, {"win": 2, "sub": 1e-5}),
    (defaults.SGNS, {"iter": 3, "lr": 0.025}),
    (defaults.GLOVE, {"iter": 10, "x_max": 100}),
    (defaults.CBOW, FASTTEXT),
    (defaults.cbow_rule(300), FASTTEXT),
    (defaults.SKIPGRAM, FASTTEXT),
    (defaults.SENT2VEC, FASTTEXT),
]
PAIRS, VECTORS = "--corpus_file corpus --vocab_file vocab", "--size 8 --threads_num 1 --input_vector_file"
COMMANDS = {
    "corpus2vocab --corpus_file corpus --feature ngram --vocab_file": "min_count",
    f"corpus2pairs {PAIRS} --pairs_file": "win sub",
    f"corpus2counts {PAIRS} --distance_weight --counts_file": "win sub",
    f"corpus2sgns {PAIRS} {VECTORS}": "win sub iter lr",
    f"pairs2sgns --pairs_file pairs.n2v {VECTORS}": "iter lr",
    f"counts2glove --counts_file counts.n2v {VECTORS}": "iter x_max",
    **{
        f"corpus2{model} --corpus_file corpus {VECTORS}": "min_count sub iter lr"
        for model in ("cbow", "skipgram", "sent2vec")
    },
}


@pytest.fixture
def files(run):
    Path("corpus").write_text(topic_text(1000) + mixed_text(100))
    run("corpus2vocab --corpus_file corpus --vocab_file vocab")
    run(f"corpus2pairs {PAIRS} --pairs_file pairs.n2v")
    run("pairs2counts --pairs_file pairs.n2v --counts_file counts.n2v")


def chosen_in(run, name):
    return json.loads(run(f"info {name} --json").out)["statistics"]["chosen"]


@pytest.mark.parametrize(("rule", "original"), ORIGINAL)
def test_settings_move_steadily_to_the_originals_values(rule, original):
    assert defaults.settings_for(rule, 10**9) == defaults.settings_for(rule, 10**11) == original
    values = np.array([list(defaults.settings_for(rule, n).values()) for n in np.geomspace(1, 1e9, 200)])
    steps = np.diff(np.log(values), axis=0)
    assert ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).all()
    assert np.abs(steps).max() < np.log(2.01)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_run_logs_and_records_the_values_that_repeat_it(run, files, command):
    log = run(f"{command} auto.n2v").err
    chosen = chosen_in(run, "auto.n2v")
    flags = " ".join(f"--{name} {value:g}" for name, value in chosen.items())
    assert list(chosen) == COMMANDS[command].split()
    assert f"chose {flags} for about 8,800 tokens" in log
    assert "chose" not in run(f"{command} given.n2v {flags}").err
    assert contents("given.n2v") == contents("auto.n2v")
    assert "is reused" in run(f"{command} auto.n2v --reuse").err


def test_a_given_value_is_obeyed_and_the_others_are_chosen(run, files):
    log = run(f"corpus2sgns {PAIRS} {VECTORS} v.n2v --iter 2 --sub 1e-3").err
    assert list(chosen_in(run, "v.n2v")) == ["win", "lr"]
    assert "epoch 2/2" in log
    assert "--sub 0.001 leaves only about 18%" in log


@pytest.mark.parametrize(("size", "rate"), [(8, 0.15), (100, 0.15), (400, 0.075), (1600, 0.05)])
def test_cbow_takes_a_lower_rate_for_more_dimensions(run, files, size, rate):
    run(f"corpus2cbow --corpus_file corpus --size {size} --iter 1 --maxn 0 --input_vector_file v.n2v")
    assert chosen_in(run, "v.n2v")["lr"] == rate


def test_a_vocabulary_of_a_billion_tokens_gets_the_originals_pairs(run, files):
    Path("vocab").write_text(Path("vocab").read_text() + "the 1000000000\n")
    assert "chose --win 2 --sub 1e-05" in run(f"corpus2pairs {PAIRS} --pairs_file pairs").err


def test_text_files_give_an_estimate_of_the_size(run):
    Path("corpus").write_text(zipf_text(50_000, 3000))
    run("corpus2vocab --corpus_file corpus --vocab_file vocab")
    run(f"corpus2pairs {PAIRS} --pairs_file pairs")
    run("pairs2counts --pairs_file pairs --counts_file counts")
    for line in ("pairs2sgns --pairs_file pairs", "counts2glove --counts_file counts"):
        log = run(f"{line} {VECTORS} vectors --iter 1").err
        assert 30_000 < int(log.split("for about ")[1].split()[0].replace(",", "")) < 75_000


def test_a_checkpoint_keeps_its_values_when_the_rule_changes(run, refused, files, monkeypatch):
    line = f"corpus2sgns {PAIRS} {VECTORS} v.n2v --checkpoint_dir state"
    run(line)
    first = chosen_in(run, "v.n2v")
    monkeypatch.setitem(defaults.SGNS, "iter", {1: 99})
    assert "resuming" in run(line).err
    assert chosen_in(run, "v.n2v") == first
    assert "another --iter" in refused(f"{line} --iter 99")


def test_a_warm_start_keeps_the_gentle_schedule(run, files):
    run(f"corpus2sgns {PAIRS} {VECTORS} old.n2v")
    assert (
        "--iter 3 --lr 0.025" in run(f"corpus2sgns {PAIRS} {VECTORS} new.n2v --init_vector_file old.n2v").err
    )
