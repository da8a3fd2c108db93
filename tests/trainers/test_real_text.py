"""What only real text shows: that each trainer learns, and that a fast path learns what --exact does."""

import lzma
import re
from itertools import islice

import numpy as np
import pytest
from helpers import SHARED_DATA

import ngram2vec
from ngram2vec.core.arrays import unit_rows

pytestmark = pytest.mark.xdist_group("real text")

SMALL = "--corpus_file {folder}/corpus --size 48 --threads_num 1"
SUBWORDS = f"{SMALL} --sub 3e-4 --min_count 10"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two thirds of a million tokens of Wikipedia, with their vocabulary, counts and PPMI."""
    if not SHARED_DATA:
        pytest.skip("NGRAM2VEC_TEST_DATA does not name the folder of the corpus")
    folder = tmp_path_factory.mktemp("real")
    with lzma.open(SHARED_DATA / "enwiki/part-1.txt.xz") as file:
        (folder / "corpus").write_bytes(b"".join(islice(file, 30_000)))
    files = {"corpus_file": folder / "corpus", "vocab_file": folder / "vocab"}
    ngram2vec.corpus2vocab(**files, min_count=10)
    ngram2vec.corpus2counts(
        **files, counts_file=folder / "counts.n2v", win=10, sub=1e-3, dirty=True, distance_weight=True
    )
    ngram2vec.counts2ppmi(counts_file=folder / "counts.n2v", ppmi_file=folder / "ppmi.n2v", cds=0.75)
    return folder


def men_score(path):
    return ngram2vec.similarity_eval(input_vector_file=path, test_file="bruni_men")[0].score.spearman


@pytest.mark.parametrize(
    ("line", "floor"),
    [
        (
            f"corpus2sgns {SMALL} --vocab_file {{folder}}/vocab --win 8 --dirty --sub 3e-4 --iter 8 --lr "
            "0.05",
            0.54,
        ),
        ("counts2glove --counts_file {folder}/counts.n2v --size 48 --x_max 5 --iter 15 --lr 0.1", 0.21),
        ("ppmi2svd --ppmi_file {folder}/ppmi.n2v --size 48 --eig 0.5", 0.55),
        (f"corpus2cbow {SUBWORDS} --maxn 0 --win 10 --lr 0.2 --iter 10", 0.47),
        (f"corpus2skipgram {SUBWORDS} --char_buckets 100000 --win 10 --lr 0.1 --iter 5", 0.52),
        (f"corpus2sent2vec {SUBWORDS} --lr 0.5 --iter 8 --negative 5", 0.39),
    ],
    ids=["sgns", "glove", "svd", "cbow", "skipgram", "sent2vec"],
)
def test_each_trainer_reaches_its_floor(run, shared_data, folder, line, floor):
    output_flag = "--svd_file" if "svd" in line else "--input_vector_file"
    run(f"{line.format(folder=folder)} {output_flag} out.n2v")
    assert men_score("out.n2v") > floor


def test_the_defaults_learn_where_the_originals_give_noise(run, refused, shared_data, folder):
    line = (
        f"corpus2sgns {SMALL.format(folder=folder)} --vocab_file {folder}/vocab --input_vector_file out.n2v"
    )
    assert "collapsed" in refused(f"{line} --win 2 --iter 3 --lr 0.025 --require_learning")
    assert "warning" not in run(line).err
    assert men_score("out.n2v") > 0.45


@pytest.mark.parametrize(
    "model",
    [
        "corpus2cbow --char_buckets 100000 --lr 0.2",
        "corpus2skipgram --char_buckets 100000 --win 3 --lr 0.05",
        "corpus2sent2vec --order 2 --ngram_buckets 100000 --lr 0.5 --negative 5",
    ],
)
def test_the_fast_path_learns_what_the_exact_one_does(run, folder, model):
    """The two draw other first weights and other negatives. So the cosines among the most frequent words
    must agree about as well as those of two exact runs with different seeds."""
    losses, cosines = [], []
    for flag in ("--exact", "", "--exact --seed 1"):
        log = run(f"{model} {SUBWORDS.format(folder=folder)} --iter 2 --input_vector_file out.n2v {flag}").err
        losses.append(float(re.findall(r"loss ([\d.]+)", log)[-1]))
        matrix = np.load("out.n2v/vectors.npy")[:1000]
        rows = unit_rows(matrix - matrix.mean(axis=0))
        cosines.append((rows @ rows.T).ravel())
    assert losses[1] == pytest.approx(losses[0], rel=0.02)
    _, with_fast, with_other_seed = np.corrcoef(cosines)[0]
    assert with_fast > 0.95 * with_other_seed
