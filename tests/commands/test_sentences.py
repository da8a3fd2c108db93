"""Weighted pooling, search, the sentence scores, composed phrases, and the scikit-learn step."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS, topic_text, write_dense
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ngram2vec

LINES = topic_text().splitlines()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("sentences") / "model.n2v"
    ngram2vec.train(texts=LINES, model_file=path)
    return path


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.mark.usefixtures("instruction_set")
def test_weighted_pooling_matches_its_twin():
    generator = np.random.default_rng(0)
    words, matrix = [a + b for a in "abcdefgh" for b in "abcdefgh"], generator.normal(1, 1, (64, 20))
    write_dense("vectors", dict(zip(words, matrix, strict=True)))
    shares = 1 / (2.7 + np.arange(1, 65))
    shares /= shares.sum()
    centred = unit(matrix) - shares @ unit(matrix)
    variances, axes = np.linalg.eigh(centred.T @ (centred * shares[:, None]))
    terms = unit(centred @ (axes / np.sqrt(variances)) @ axes.T) * np.log1p(1 / (23 * shares))[:, None] ** 0.6
    sentences = [generator.integers(0, 64, length) for length in (1, 2, 9, 300_000)]
    found = ngram2vec.load("vectors").embed(
        [[words[i] for i in ids] for ids in sentences], pooling="weighted"
    )
    np.testing.assert_allclose(found, [unit(terms[ids].sum(axis=0)) for ids in sentences], atol=2e-3)


@pytest.mark.parametrize("pooling", ["", "--pooling mean"])
def test_raw_text_is_cleaned_and_rows_never_shift(run, model, pooling):
    Path("lines").write_text("Reda, REDB. Bluec!\n\n!!!\nredz 1914\nreda redb bluec\n")
    log = run(f"embed --model_file {model} --corpus_file lines --vector_file lines.npy {pooling}").err
    assert "3 lines have no known token" in log
    rows = np.load("lines.npy")
    assert rows.any(axis=1).tolist() == [True, False, False, False, True]
    np.testing.assert_allclose(rows[0], rows[4], atol=1e-6)


def test_unknown_words_and_numbers_count_beside_a_known_word(model):
    embed = ngram2vec.load(model).embed
    plain, blue, with_blue, early, late = embed(["reda", "bluea", "reda bluez", "reda 1914", "reda 1941"])
    assert with_blue @ blue > plain @ blue + 0.3
    assert early @ late < 0.99
    assert not embed([None, float("nan")]).any()


def test_search_is_exact_and_reuses_stored_vectors(run, refused, model):
    Path("lines").write_text("\n".join(["", *LINES[:200]]))
    flags = f"--model_file {model} --corpus_file lines"
    run(f"embed {flags} --vector_file lines.npy")
    scores = np.load("lines.npy") @ ngram2vec.load(model).embed(["greena pinkb"])[0]
    search = f"search {flags} --query 'Greena, pinkb?' --top_num 500 --json"
    for stored in ("", "--vector_file lines.npy"):
        found = json.loads(run(f"{search} {stored}").out)["lines"]
        assert [match["score"] for match in found] == pytest.approx(
            sorted(scores[1:], reverse=True), abs=1e-5
        )
        assert all(match["text"] == LINES[match["line"] - 2] for match in found)
    assert "make it again" in refused(f"{search} --vector_file lines.npy --pooling mean")
    Path("lines").write_text("\n".join(["", *LINES[:3], "pinka", *LINES[4:200]]))
    os.utime("lines.npy", (0, 0))
    assert "make it again" in refused(f"{search} --vector_file lines.npy")
    assert "knows no word" in run(f"search {flags} --query zzz").err


def test_search_in_a_table(run, refused, model):
    Path("a.csv").write_text('id,text\n1,"reda\nredb"\n2,\n3,"bluea, \x1b[2J blueb"\n')
    search = f"search --model_file {model} --corpus_file a.csv --query bluec --top_num 1"
    assert "--text_column text" in refused(search)
    row, _, text = run(f"{search} --text_column text").out.splitlines()[1].split(maxsplit=2)
    assert (row, text) == ("3", "bluea, \\x1b[2J blueb")


def test_sentence_scores_match_their_twins(run, model):
    generator = np.random.default_rng(0)
    sentences = [" ".join(generator.choice(np.ravel(TOPICS), 5)) for _ in range(119)] + ["no word is known"]
    ratings = generator.random(60).round(3)
    rows = zip(sentences[0::2], sentences[1::2], ratings, strict=True)
    Path("set").write_text(
        "".join(f"{first.title()}.\t{second}\t{rating}\n" for first, second, rating in rows)
    )
    score = json.loads(run(f"sentence_eval --model_file {model} --test_file set --json").out)
    assert (score["seen"], score["total"]) == (59, 60)
    tfidf = TfidfVectorizer().fit_transform(sentences).toarray()
    for found, matrix in ((score, ngram2vec.load(model).embed(sentences)), (score["tfidf"], tfidf)):
        expected = spearmanr((matrix[0::2] * matrix[1::2]).sum(axis=1), ratings)[0]
        assert found["low"] < found["spearman"] == pytest.approx(expected, abs=2e-3)
        assert found["high"] > expected
    (compared,) = ngram2vec.compare(model, test_file="set", resamples=100).scores
    assert compared.score == pytest.approx(score["spearman"])
    assert "TF-IDF" in run(f"sentence_eval --input_vector_file {model} --test_file set").out


def test_phrases_that_were_never_seen(run, model):
    Path("set").write_text("reda qqq\tredb\t9\nreda_qqq\tbluez blueb\t1\nPinkz\tpinka\t8\n")
    evaluation = f"similarity_eval --input_vector_file {model} --test_file set"
    assert "know none of its 3" in run(evaluation, 1).err
    assert "3/3" in run(f"{evaluation} --compose").out
    assert "--compose" in run(f"distance --vector_file {model} --query 'pinka qqq'").err
    remark, _, nearest, *_ = run(
        f"distance --vector_file {model} --query 'pinka qqq' --compose"
    ).out.splitlines()
    assert remark.endswith("by its words")
    assert nearest.startswith("  pink")
    vectors = ngram2vec.load(model)
    near, far = (vectors.similarity("pinka qqq", word, compose=True) for word in ("pinkb", "blueb"))
    assert near > far + 0.3
    with pytest.raises(ngram2vec.UnknownTokenError):
        vectors.neighbours("no such words", compose=True)


@pytest.mark.parametrize("given", ["path", "loaded", "none"])
def test_a_step_in_a_grid_search(model, given):
    embedder = ngram2vec.TextEmbedder({"path": model, "loaded": ngram2vec.load(model), "none": None}[given])
    pipeline = clone(make_pipeline(embedder, LogisticRegression()))
    search = GridSearchCV(
        pipeline, {"textembedder__pooling": ["mean", "weighted"]}, cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(LINES, np.arange(len(LINES)) % 4).best_score_ == 1
    assert search.predict(["Greena, greenb."]) == [2]
