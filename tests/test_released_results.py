"""stored/version1/pipeline has what release 074f51e made of a tiny corpus on one thread, by the lines of its
commands.txt, and a checkpoint from the middle of each trainer's run. None of it is ever made again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, contents, dense_in

import ngram2vec

STORED = ROOT / "tests/stored/version1/pipeline"
LINE_BY_OUTPUT = {
    next(word for word in line.split()[::-1] if (STORED / word).exists()): line
    for line in (STORED / "commands.txt").read_text().splitlines()
}


@pytest.fixture(autouse=True)
def stored(own_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def assert_as_released(name):
    """But for rounding, which differs between instruction sets."""
    found, expected = dense_in(name), dense_in(STORED / name)
    assert list(found) == list(expected)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=2e-3)


@pytest.mark.parametrize(
    "name", ["vocab.n2v", "pairs.n2v", "contexts.txt", "counts.n2v", "counts.bin", "weighted.n2v", "svd.bin"]
)
def test_counting_and_converting_give_the_same_bytes(run, name):
    run(LINE_BY_OUTPUT[name])
    assert contents(name) == contents(STORED / name)


@pytest.mark.parametrize("part", ["ppmi.n2v/data.npy", "svd.n2v/vectors.npy"])
def test_ppmi_and_svd_give_the_same_values(run, part):
    run(LINE_BY_OUTPUT[Path(part).parent.name])
    np.testing.assert_allclose(np.load(part), np.load(STORED / part), atol=1e-4)


def resumed_from_halfway(run, trainer):
    log = run(f"{LINE_BY_OUTPUT[f'{trainer}.txt']} --threads_num 1 --checkpoint_dir halfway-{trainer}").err
    assert "in epoch 3" in log
    assert "epoch 2/" not in log


def test_glove_gives_the_same_vectors_from_the_start_and_from_halfway(run):
    run(f"{LINE_BY_OUTPUT['glove.txt']} --threads_num 1")
    assert_as_released("glove.txt")
    resumed_from_halfway(run, "glove")
    assert_as_released("glove.txt")


def distance_from_release(name):
    found, expected = (np.array(list(dense_in(path).values())) for path in (name, STORED / name))
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("trainer", ["corpus2sgns", "pairs2sgns", "cbow", "skipgram", "sent2vec"])
def test_a_checkpoint_from_halfway_resumes(run, trainer):
    """These trainers take their examples in another order than the release did. So a resumed run ends near
    the release's vectors, and far nearer than a fresh run does."""
    run(f"{LINE_BY_OUTPUT[f'{trainer}.txt']} --threads_num 1")
    afresh = distance_from_release(f"{trainer}.txt")
    resumed_from_halfway(run, trainer)
    assert distance_from_release(f"{trainer}.txt") < min(0.3, afresh / 3)


def test_reuse_knows_whose_results_have_changed(run):
    assert "whose result differs" in run(f"{LINE_BY_OUTPUT['skipgram.n2v']} --reuse").err
    assert "whose result differs" not in run(f"{LINE_BY_OUTPUT['counts.n2v']} --reuse").err


@pytest.mark.parametrize("name", ["skipgram.n2v", "skipgram.bin"])
def test_a_model_has_its_vectors_for_known_and_unknown_words(name):
    with ngram2vec.load(name) as model:
        found = [model[word] for word in Path("words.txt").read_text("utf-8").split()]
    np.testing.assert_allclose(found, np.loadtxt("word-vectors.txt"), atol=1e-6)
