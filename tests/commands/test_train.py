"""`train`, and the model that it makes."""

import copy
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TOPICS, contents, start, topic_purity, topic_text

import ngram2vec
from ngram2vec.recipes import recipe as recipes

LINES = [f"{line.capitalize()}." for line in topic_text().splitlines()]
TRAIN = "train --corpus_file raw.txt --model_file model.n2v"


@pytest.fixture(autouse=True)
def raw(own_folder):
    Path("raw.txt").write_text("\n".join(LINES))


@pytest.fixture(scope="module")
def model():
    return ngram2vec.train(texts=LINES)


@pytest.fixture
def largest_recipe(monkeypatch):
    monkeypatch.setattr(recipes, "RECIPES", {0: recipes.recipe_for(10**9)})


def test_it_says_what_it_chose_and_leaves_only_the_model(run):
    done = run(TRAIN)
    assert "24,000 tokens and 32 words get the SVD" in done.err
    word, neighbours = done.out.splitlines()[0].split(": ")
    assert {neighbour[:-1] for neighbour in neighbours.split(", ")} == {word[:-1]}
    assert sorted(path.name for path in Path().iterdir()) == ["model.n2v", "raw.txt"]
    assert topic_purity(ngram2vec.load("model.n2v")) == 1


@pytest.mark.parametrize("least", recipes.RECIPES)
def test_each_recipe_learns(monkeypatch, least):
    monkeypatch.setattr(recipes, "RECIPES", {0: recipes.RECIPES[least]})
    assert topic_purity(ngram2vec.train(corpus_file="raw.txt")) == 1


def test_the_commands_of_a_dry_run_make_the_same_model(run, largest_recipe):
    script = run(f"{TRAIN} --dry_run --threads_num 1 --size 6 --min_count 2").out
    assert [path.name for path in Path().iterdir()] == ["raw.txt"]
    assert all(word in script for word in ("seconds", "memory", "disk", "--size 6", "--min_count 2"))
    for line in script.splitlines():
        if line.startswith("ngram2vec "):
            run(line.removeprefix("ngram2vec "))
        else:
            subprocess.run(line, shell=True, check=True)
    ngram2vec.train(corpus_file="raw.txt", model_file="direct.n2v", threads_num=1, size=6, min_count=2)
    assert contents("model.n2v") == contents("direct.n2v")


def test_after_a_kill_it_goes_on_from_what_was_finished(run):
    with start(TRAIN) as process:
        next(line for line in process.stderr if "ppmi2svd" in line)
        process.send_signal(signal.SIGKILL)
    assert not Path("model.n2v").exists()
    log = run(TRAIN).err
    assert "cleaning the text" not in log
    assert log.count("its output is current") >= 3
    run(TRAIN.replace("model.n2v", "whole.n2v"))
    assert contents("model.n2v") == contents("whole.n2v")
    assert not Path("model.n2v.work").exists()


def test_after_a_kill_a_changed_text_is_cleaned_again(run):
    with start(TRAIN) as process:
        next(line for line in process.stderr if "ppmi2svd" in line)
        process.send_signal(signal.SIGKILL)
    Path("raw.txt").write_text(Path("raw.txt").read_text().replace("blue", "navy"))
    run(TRAIN)
    assert "navya" in ngram2vec.load("model.n2v")


def test_mistakes(refused):
    Path("little.txt").write_text("\n".join(LINES[:100]))
    assert "800 words, which is too little" in refused("train --corpus_file little.txt --model_file m.n2v")
    assert "--min_count" in refused(f"{TRAIN} --min_count 5000")
    assert "lower --size" in refused(f"{TRAIN} --size 300")
    assert "*.n2v" in refused("train --corpus_file raw.txt --model_file vectors.txt", 2)
    Path("model.n2v.work").mkdir()
    Path("model.n2v.work/corpus.txt").write_text("mine")
    assert "is not a folder that `train` made" in refused(TRAIN)


def test_another_encoding(run):
    Path("raw.txt").write_text("\n".join(LINES).replace("ink", "ïnk"), "utf-16")
    run(f"{TRAIN} --encoding utf-16")
    assert "pïnka" in ngram2vec.load("model.n2v")


@pytest.mark.parametrize(
    "texts",
    [
        lambda: (line for line in LINES),
        lambda: pd.Series([*LINES, None]),
        lambda: [line.lower().rstrip(".").split() for line in LINES],
    ],
)
def test_any_iterable_gives_the_same_model(model, texts):
    np.testing.assert_array_equal(ngram2vec.train(texts=texts()).to_numpy(), model.to_numpy())


@pytest.mark.parametrize("texts", ["one text", [{"text": "a"}], pd.DataFrame({"id": 1, "text": LINES})])
def test_what_is_no_list_of_texts_is_refused(texts):
    with pytest.raises(ngram2vec.UsageError, match="text"):
        ngram2vec.train(texts=texts)


def test_the_model_cleans_as_its_corpus_was_and_spells_unknown_words(model):
    assert model.tokenize("Reda, BLUEB! Don’t.") == ["reda", "blueb", "don't"]
    assert ngram2vec.train(texts=LINES, keep_case=True).tokenize("Reda, blueb") == ["Reda", "blueb"]
    assert "greenz" not in model
    assert (
        model.similarity("greenz", "greena", compose=True)
        > 0.5
        > model.similarity("greenz", "bluea", compose=True)
    )
    assert sorted(word for word, _ in model.neighbours(model["reda"], top_num=8).words) == TOPICS[0]
    with pytest.raises(ngram2vec.UsageError, match="finite numbers"):
        model.neighbours([1, 2])


def test_copies_outlive_the_file(run):
    run(TRAIN)
    with ngram2vec.load("model.n2v") as model:
        expected, copies = (
            model.embed(["greenz reda"]),
            [copy.deepcopy(model), pickle.loads(pickle.dumps(model))],
        )
    shutil.rmtree("model.n2v")
    for other in copies:
        np.testing.assert_array_equal(other.embed(["greenz reda"]), expected)
        assert other.tokenize("A.") == ["a"]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply(copies[0].embed, [["greenz reda"]]), expected)


def test_a_small_model_to_share(run):
    run(TRAIN)
    run("convert --input_file model.n2v --output_file small.n2v --max_vocab 24 --dtype float16")
    whole, small = ngram2vec.load("model.n2v"), ngram2vec.load("small.n2v")
    assert small.tokens == whole.tokens[:24]
    assert np.load("small.n2v/vectors.npy").dtype == np.float16
    np.testing.assert_allclose(small.to_numpy(), whole.to_numpy()[:24], atol=1e-3)
    assert small.similarity("greenz", "greena", compose=True) > 0.5
    assert small.tokenize("A.") == ["a"]


def test_every_reader_takes_the_model(run):
    run(TRAIN)
    Path("ratings").write_text("".join(f"reda {a} 9\nreda {b} 1\n" for a, b in zip(*TOPICS[:2], strict=True)))
    Path("questions").write_text("reda redb bluea blueb\n")
    assert "16/16" in run("similarity_eval --input_vector_file model.n2v --test_file ratings").out
    assert "1/1" in run("analogy_eval --input_vector_file model.n2v --test_file questions").out
    assert "model" in run("compare model.n2v --test_file ratings --resamples 100").out
    assert "combine" in run("info model.n2v --verify").out
    run("embed --model_file model.n2v --corpus_file raw.txt --vector_file lines.npy")
    assert np.load("lines.npy").any(axis=1).all()
    run("distance --vector_file model.n2v --query reda --query bluez --plot_file map.svg")
    assert "redb" in Path("map.svg").read_text()


@pytest.mark.parametrize("width", [60, 400])
def test_prose_with_empty_lines_is_joined_if_it_is_hard_wrapped(run, width):
    paragraphs = textwrap.wrap(" ".join(topic_text().split()), 1000)
    Path("book.txt").write_text("\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs))
    assert ("hard-wrapped" in run("train --corpus_file book.txt --dry_run").err) == (width == 60)


def test_a_word_a_line_is_refused_unless_the_lines_are_joined(run, refused):
    Path("words.txt").write_text(topic_text().replace("\n", "\n\n").replace(" ", "\n"))
    line = "train --corpus_file words.txt --model_file m.n2v"
    assert "--paragraphs" in refused(f"{line} --tokenized")
    run(f"{line} --paragraphs")
