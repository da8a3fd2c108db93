"""`TextEmbedder`, the step for scikit-learn's pipelines."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import topic_text
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ngram2vec

LINES = topic_text().splitlines()


@pytest.mark.parametrize("given", ["path", "loaded", "none"])
def test_a_step_in_a_grid_search(topic_model, given):
    embedder = ngram2vec.TextEmbedder(
        {"path": topic_model, "loaded": ngram2vec.load(topic_model), "none": None}[given]
    )
    pipeline = clone(make_pipeline(embedder, LogisticRegression()))
    search = GridSearchCV(
        pipeline, {"textembedder__pooling": ["mean", "weighted"]}, cv=2, n_jobs=2, error_score="raise"
    )
    assert search.fit(LINES, np.arange(len(LINES)) % 4).best_score_ == 1
    assert search.predict(["Greena, greenb."]) == [2]


@pytest.fixture(scope="module")
def rows_of_a_list():
    return ngram2vec.TextEmbedder(threads_num=1).fit_transform([*LINES, "1914", ""])


@pytest.mark.parametrize(
    "column",
    [
        lambda: pd.DataFrame({"review": [*LINES, 1914, None]}),
        lambda: np.array([*LINES, 1914, np.nan], object)[:, None],
        lambda: pa.array([*LINES, "1914", None]),
        lambda: pa.table({"review": [*LINES, "1914", None]}),
        lambda: iter([*LINES, 1914, None]),
    ],
)
def test_any_one_column_gives_the_same_bytes_on_any_threads(rows_of_a_list, column):
    assert rows_of_a_list.any()
    assert ngram2vec.TextEmbedder(threads_num=3).fit_transform(column()).tobytes() == rows_of_a_list.tobytes()


def test_a_column_of_a_column_transformer(topic_model):
    frame = pd.DataFrame({"review": LINES[:5], "stars": range(5)})
    rows = make_column_transformer((ngram2vec.TextEmbedder(topic_model), ["review"])).fit_transform(frame)
    np.testing.assert_array_equal(rows, ngram2vec.load(topic_model).embed(LINES[:5]))
