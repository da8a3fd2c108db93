"""The scores of sentences, and composed phrases."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import TOPICS
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import ngram2vec


def test_sentence_scores_match_their_twins(run, topic_model):
    generator = np.random.default_rng(0)
    sentences = [" ".join(generator.choice(np.ravel(TOPICS), 5)) for _ in range(119)] + ["no word is known"]
    ratings = generator.random(60).round(3)
    rows = zip(sentences[0::2], sentences[1::2], ratings, strict=True)
    Path("set").write_text(
        "".join(f"{first.title()}.\t{second}\t{rating}\n" for first, second, rating in rows)
    )
    score = json.loads(run(f"sentence_eval --model_file {topic_model} --test_file set --json").out)
    assert (score["seen"], score["total"]) == (59, 60)
    tfidf = TfidfVectorizer().fit_transform(sentences).toarray()
    for found, matrix in ((score, ngram2vec.load(topic_model).embed(sentences)), (score["tfidf"], tfidf)):
        expected = spearmanr((matrix[0::2] * matrix[1::2]).sum(axis=1), ratings)[0]
        assert found["low"] < found["spearman"] == pytest.approx(expected, abs=2e-3)
        assert found["high"] > expected
    (compared,) = ngram2vec.compare(topic_model, test_file="set", resamples=100).scores
    assert compared.score == pytest.approx(score["spearman"])
    assert "TF-IDF" in run(f"sentence_eval --input_vector_file {topic_model} --test_file set").out


def test_phrases_that_were_never_seen(run, topic_model):
    Path("set").write_text("reda qqq\tredb\t9\nreda_qqq\tbluez blueb\t1\nPinkz\tpinka\t8\n")
    evaluation = f"similarity_eval --input_vector_file {topic_model} --test_file set"
    assert "know none of its 3" in run(evaluation, 1).err
    assert "3/3" in run(f"{evaluation} --compose").out
    assert "--compose" in run(f"distance --vector_file {topic_model} --query 'pinka qqq'").err
    remark, _, nearest, *_ = run(
        f"distance --vector_file {topic_model} --query 'pinka qqq' --compose"
    ).out.splitlines()
    assert remark.endswith("by its words")
    assert nearest.startswith("  pink")
    vectors = ngram2vec.load(topic_model)
    near, far = (vectors.similarity("pinka qqq", word, compose=True) for word in ("pinkb", "blueb"))
    assert near > far + 0.3
    with pytest.raises(ngram2vec.UnknownTokenError):
        vectors.neighbours("no such words", compose=True)
