import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import contents, dense_in, topic_text, write_dense, zipf_text

import ngram2vec

CHANGE = "change --corpus_file a --other_file b"


@pytest.fixture(autouse=True)
def corpora(own_folder):
    """In b, reda has moved to the blue topic, and greena is only rarer."""
    Path("a").write_text(topic_text(2000, seed=1))
    other = topic_text(3000, seed=2).replace("reda", "redb").replace("blueb ", "reda ", 1500)
    lines = other.splitlines(True)
    Path("b").write_text(
        "".join(line.replace("greena", "") if at % 5 else line for at, line in enumerate(lines))
    )


def rows_in(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_moved_word_comes_first_and_a_rarer_one_is_not_flagged(run):
    printed = run(f"{CHANGE} --output_file t.csv --plot_file t.svg").out
    rows = rows_in("t.csv")
    assert list(rows[0]) == [
        "word",
        "score",
        "p",
        "q",
        "uses",
        "other_uses",
        "neighbours",
        "other_neighbours",
    ]
    assert (rows[0]["word"], float(rows[0]["q"]) < 0.05) == ("reda", True)
    assert [int(rows[0][side]) for side in ("uses", "other_uses")] == [
        Path(name).read_text().split().count("reda") for name in "ab"
    ]
    assert {word[:3] for word in rows[0]["neighbours"].split(", ")} == {"red"}
    assert {word[:3] for word in rows[0]["other_neighbours"].split(", ")} == {"blu"}
    assert all(float(row["p"]) > 0.005 for row in rows if row["word"] == "greena" or "pink" in row["word"])
    assert [float(row["score"]) for row in rows] == sorted(
        (float(row["score"]) for row in rows), reverse=True
    )
    assert printed.splitlines()[3].startswith("reda")
    assert ">reda<" in Path("t.svg").read_text()


def test_python_returns_the_same_table_on_any_threads(run):
    run(f"{CHANGE} --output_file t.csv --threads_num 1")
    table = ngram2vec.change(corpus_file="a", other_file="b", output_file="u.csv", threads_num=5)
    assert contents("t.csv") == contents("u.csv")
    assert [(row.word, f"{row.p:.6g}") for row in table] == [
        (row["word"], row["p"]) for row in rows_in("t.csv")
    ]


@pytest.mark.parametrize("n_added", [0, 3000])
def test_corpora_that_share_their_text_do_not_differ(n_added):
    Path("a").write_text(zipf_text(100_000, 3000))
    Path("b").write_text(Path("a").read_text() + zipf_text(n_added, 3000, seed=1))
    table = ngram2vec.change(corpus_file="a", other_file="b")
    assert len(table) > 400
    assert min(row.q for row in table) > 0.5


def test_pairs(run):
    pairs = [("Reda", "redc"), ("pinka", "pinkb")]
    moved, still = ngram2vec.change(corpus_file="a", other_file="b", pair=pairs).pairs
    assert moved.similarity > 0.9
    assert moved.low <= moved.difference <= moved.high < -0.5
    assert abs(still.difference) < 0.02
    printed = run(f"{CHANGE} --pair Reda redc --pair pinka pinkb").out.splitlines()
    assert [line.split()[:2] for line in printed[-2:]] == [["reda", "redc"], ["pinka", "pinkb"]]


def test_a_table_of_raw_text_gives_what_its_cleaned_text_does(run):
    for name in "ab":
        lines = Path(name).read_text().splitlines()
        text = "id;Text\n" + "".join(f"{at};{line.strip().capitalize()}!\n" for at, line in enumerate(lines))
        Path(f"{name}.csv").write_text(text, "utf-8-sig", newline="\r\n")
    run(f"{CHANGE} --output_file clean.csv --tokenized")
    run("change --corpus_file a.csv --other_file b.csv --text_column text --output_file raw.csv")
    assert contents("raw.csv") == contents("clean.csv")


def test_phrases_are_tested_and_words_stay_text(run):
    for name, topic in zip("ab", ("pinka", "bluea"), strict=True):
        text = Path(name).read_text().replace(f"{topic} ", "new york ").replace("redc", "=1+1")
        Path(name).write_text(text.replace("redd", "@cmd"))
    run(f"{CHANGE} --output_file t.csv --tokenized")
    rows = {row["word"]: row for row in rows_in("t.csv")}
    assert float(rows["new york"]["q"]) < 0.05
    assert "'=1+1" in rows
    assert not any(row[column][0] in "=@" for row in rows.values() for column in ("word", "neighbours"))


@pytest.mark.parametrize(
    ("other", "flags", "status", "message"),
    [
        ("", "", 1, "b: "),
        (topic_text(100), "", 1, "too little text"),
        (topic_text().replace("e", "o").replace("i", "u"), "", 1, "share too little vocabulary"),
        ("reda redb redc redd rede redf\n" * 3000, "", 1, "too few to compare"),
        (None, "--pair reda", 2, "two words"),
        (None, "--pair reda mauve", 1, "mauve"),
        (None, "--min_count 1", 2, "--min_count"),
    ],
    ids=["empty", "short", "another language", "few words", "half a pair", "unknown word", "low count"],
)
def test_what_cannot_be_compared_is_named(refused, other, flags, status, message):
    if other is not None:
        Path("b").write_text(other)
    assert message in refused(f"{CHANGE} --output_file t.csv {flags}", status)


def test_aligning_undoes_a_rotation(run, refused):
    generator = np.random.default_rng(0)
    matrix, rotation = generator.normal(size=(50, 6)), np.linalg.qr(generator.normal(size=(6, 6)))[0]
    write_dense("target", {f"w{index}": matrix[index] for index in range(40)})
    write_dense("turned", {f"w{index}": matrix[index] @ rotation for index in range(49, 9, -1)})
    run("convert --input_file turned --align_to target --output_file back")
    np.testing.assert_allclose(list(dense_in("back").values()), matrix[:9:-1], atol=1e-4)
    write_dense("narrow", {"w1": [1, 2]})
    write_dense("foreign", {"x": matrix[0]})
    assert "dimensions" in refused("convert --input_file turned --align_to narrow --output_file out")
    assert "share 0 tokens" in refused("convert --input_file turned --align_to foreign --output_file out")


def test_an_aligned_model_rotates_its_unknown_words_too(run):
    for name in "ab":
        run(f"train --corpus_file {name} --model_file {name}.n2v")
    run("convert --input_file b.n2v --align_to a.n2v --output_file aligned.n2v")
    assert "--align_to" in json.loads(run("info aligned.n2v --json").out)["commands"][-1]
    with ngram2vec.load("b.n2v") as before, ngram2vec.load("aligned.n2v") as after:
        assert not np.allclose(before["pinka"], after["pinka"])
        assert after.similarity("pinkish", "pinka", compose=True) == pytest.approx(
            before.similarity("pinkish", "pinka", compose=True), abs=1e-4
        )
