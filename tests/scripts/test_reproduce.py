import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from helpers import ROOT, run_script, start_script, topic_text

from ngram2vec.evaluation.datasets import datasets

SMALL = {"SIZE": "8", "ITER": "1", "SUB_SCALE": "1e4", "MIN_COUNT": "2", "THREADS_NUM": "1"}


@pytest.fixture(autouse=True)
def tiny(own_folder):
    """A file with a test set's name stands in for it."""
    Path("my corpus").write_text(topic_text(400) + "heavy rain reda\n" * 5)
    texts = {
        "similarity": "".join(f"red{a} {b} {b == 'reda':d}\n" for a in "bcdefgh" for b in ("reda", "pinka")),
        "analogy": "".join(f"red{a} blue{a} red{b} blue{b}\n" for a, b in permutations("abcd", 2)),
    }
    for entry in datasets().values():
        Path(entry.name).write_text(texts.get(entry.kind, ""))


def rows_in(name):
    lines = Path(f"my out/{name}.md").read_text().replace("**", "").splitlines()
    _, _, *rows = (line[2:-2].split(" | ") for line in lines if line[:1] == "|")
    return list(filter(any, rows))


def row_in(name, *names):
    """Returns the cells that follow the row's names."""
    rows = [cells[name == "table7" :] for cells in rows_in(name)]
    return next(cells[len(names) :] for cells in rows if tuple(cells[: len(names)]) == names)


def test_the_first_papers_tables_have_every_row_and_a_second_run_trains_nothing():
    done = run_script("reproduce_zhao.sh", "my corpus", "my out", **SMALL)
    assert done.returncode == 0, done.stderr
    assert [len(rows_in(f"table{number}")) for number in range(1, 8)] == [9, 14, 9, 4, 4, 4, 18]
    assert len(rows_in("contrasts")) == 16
    assert all(len(list(Path("my out").glob(f"*.{suffix}"))) == 8 for suffix in ("tex", "csv", "svg"))
    ours = json.loads(Path("my out/table3-win2.json").read_text())["scores"][0]["score"]
    assert row_in("table3", "2", "uni_uni")[0] == f"{ours:.3f} (.745)".replace("0.", ".")
    caption, _, header, *_, note = Path("my out/table3.md").read_text().splitlines()
    assert caption.endswith("after Table 3 of Zhao et al. (2017), on 3,215 tokens of my corpus.")
    assert header == "| Win | Type | Sim. | Rel. | Bruni | Radinsky | Luong | Hill |"
    assert note.startswith(
        "Settings: dimensions 8, minimum count 2, subsampling 0.1, epochs 1, learning rate"
    )
    assert "epochs" not in Path("my out/table4.md").read_text()
    assert row_in("table2", "5", "no", "bi_bi")[1].endswith("(.745)")
    assert "not in the vocabulary" not in row_in("table7", "heavy rain")[0]
    assert "not in the vocabulary" in row_in("table7", "give off")[0]
    again = run_script("reproduce_zhao.sh", "my corpus", "my out", "7", **SMALL)
    assert again.stderr.count("is reused") == again.stderr.count("== ngram2vec") == 2


def test_the_second_papers_tables_have_every_row():
    done = run_script("reproduce_gupta.sh", "my corpus", "my out", SEEDS="2", BUCKETS="100", **SMALL)
    assert done.returncode == 0, done.stderr
    assert [len(rows_in(name)) for name in ("table1", "table2")] == [6, 8]
    assert re.fullmatch(r"\S+±\S+( .)? \(\.745\)", row_in("table2", "Ngram2vec bi-bi")[0])
    assert "0.5 for Sent2Vec uni. + bi.; 0.05 for Sent2Vec" in Path("my out/table1.md").read_text()
    assert "; 0.75 of 1 for CBOW-char)" in Path("my out/table1.md").read_text()


def test_a_model_that_learns_nothing_at_the_published_settings_gets_no_table():
    Path("my corpus").write_text(topic_text(5000))
    settings = {"ROWS": "sgns-win2-uni_uni", "SIZE": "8", "THREADS_NUM": "1"}
    done = run_script("reproduce_zhao.sh", "--published", "my corpus", "my out", "3", **settings)
    assert (done.returncode, "learnt nothing" in done.stderr) == (1, True)
    assert not Path("my out/table3.md").exists()


def test_a_note_gives_sent2vecs_thresholds_only_where_it_has_rows():
    def caption(table, **settings):
        run_script(
            "reproduce_gupta.sh", "my corpus", "my out", table, SEEDS="1", BUCKETS="100", **SMALL | settings
        )
        return Path(f"my out/table{table}.md").read_text()

    assert "Sent2Vec" not in caption("1", ROWS="cbow-char$")
    assert "subsampling 0.3" in caption("2", ROWS="sent2vec", SENT2VEC_SUB="0.3")


def test_an_interrupted_model_is_resumed_and_only_its_own_checkpoint_is_removed():
    # The log of so many epochs fills the pipe, so the training cannot end before the signal.
    settings = SMALL | {"ITER": "400", "ROWS": "sgns-win2-uni_uni"}
    with start_script("reproduce_zhao.sh", "my corpus", "my out", "3", **settings) as first:
        assert any(line.startswith("epoch 2/") for line in first.stderr)
        os.killpg(first.pid, signal.SIGTERM)
        first.communicate()
    (folder,) = Path("my out").glob("*.checkpoints")
    (folder / "notes.txt").write_text("mine")
    other = run_script("reproduce_zhao.sh", "my corpus", "my out", "3", **settings | {"ITER": "1"})
    assert (other.returncode, "is kept" in other.stderr) == (2, True)
    again = run_script("reproduce_zhao.sh", "./my corpus", "my out/", "3", **settings)
    assert (again.returncode, "resuming from" in again.stderr) == (0, True)
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def settings_in(name, command, *flags, **variables):
    """Returns the distinct values of these flags in the commands that a dry run lists."""
    lines = run_script(name, "--dry_run", "my corpus", "my out", SEEDS="1", **variables).stdout.splitlines()
    calls = [words for words in map(str.split, lines) if words[1] == command]
    return {tuple(float(words[words.index(f"--{flag}") + 1]) for flag in flags) for words in calls}


def test_the_settings_follow_the_corpus_and_keep_the_rows_ratios():
    assert settings_in("reproduce_zhao.sh", "corpus2sgns", "sub", "iter", SUB="auto") == {(0.01, 15)}
    assert settings_in("reproduce_zhao.sh", "corpus2sgns", "sub", SUB="2e-4", SUB_SCALE="2") == {(4e-4,)}
    assert settings_in("reproduce_gupta.sh", "corpus2sent2vec", "sub") == {(0.005,), (0.01,), (0.05,)}
    assert settings_in("reproduce_gupta.sh", "corpus2cbow", "size", "lr") == {(300, 0.087)}
    assert settings_in("reproduce_gupta.sh", "corpus2cbow", "iter") == {(5 * 5,), (9 * 5,)}
    assert settings_in("reproduce_gupta.sh", "corpus2sent2vec", "sub", SENT2VEC_SUB="1e-3") == {(1e-3,)}


def test_a_dry_run_prices_the_rows_that_are_wanted():
    def cost(tokens):
        settings = {"TOKENS": tokens, "ROWS": "uni_uni|bi_bi$", "WINDOWS": "5", "THREADS_NUM": "1"}
        listed = run_script(
            "reproduce_zhao.sh", "--dry_run", "--published", "none", "out", "3", **settings
        ).stdout
        assert listed.count("corpus2sgns") == 2
        return [float(figure) for figure in re.findall(r"([\d.]+) (?:minutes|GB)", listed.splitlines()[-1])]

    small, large = cost("1e8"), cost("4e8")
    _, memory, disk = large
    assert disk > 2 * memory
    assert all(2 * one < other < 5 * one for one, other in zip(small, large, strict=True))


@pytest.mark.parametrize(
    ("name", "trainer", "runs", "settings"),
    [
        ("zhao", "corpus2sgns", 14, "--sub 1e-05 --size 300 --iter 3 --lr 0.025"),
        ("gupta", "corpus2sent2vec", 15, "--preset sent2vec-tri --sub 5e-06"),
    ],
)
def test_a_dry_run_lists_the_papers_work(name, trainer, runs, settings):
    done = run_script(f"reproduce_{name}.sh", "--dry_run", "--published", "my corpus", "my out")
    assert (done.stdout.count(trainer), settings in done.stdout, Path("my out").exists()) == (
        runs,
        True,
        False,
    )
    assert "no table 9" in run_script(f"reproduce_{name}.sh", "my corpus", "my out", "9").stderr


def run_python(name, *arguments):
    script = [sys.executable, ROOT / "scripts/papers" / name, *arguments]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_gains_borrow_the_spread_of_a_smaller_size_and_end_with_the_papers():
    rows = ["sent2vec-uni", "sent2vec-tri"]
    for folder, deviations, gain in [("small", (0.03, 0.04), -0.1), ("large", (None, None), 0.2)]:
        common = {"test": "ws353_relatedness", "measure": "spearman", "total": 9, "known": 9, "seen": 9}
        scores = [
            {**common, "model": model, "score": 0.5 + own, "deviation": deviation, "difference": own}
            for model, own, deviation in zip(rows, [0, gain], deviations, strict=True)
        ]
        models = {score["model"]: ["file"] for score in scores}
        Path(folder).mkdir()
        stored = {"scores": scores, "models": models, "significance": 0.05, "signature": ""}
        Path(folder, "table1-sent2vec.json").write_text(json.dumps(stored))
    run_python("word_ngrams.py", "my out", "1700=large", "16=small")
    assert rows_in("gains") == [
        ["Sent2Vec uni. + bi. + tri.", "16M", "-.100±.050"],
        ["Sent2Vec uni. + bi. + tri.", "1700M", ".200±.050"],
        ["Sent2Vec uni. + bi. + tri.", "the paper", ".128"],
    ]


def test_tuning_gives_each_row_the_same_trials_and_scores_on_other_tests():
    run_python("tuning.py", "my corpus", "my corpus", "my out", "--trials=2", "--seeds=1", "--size=4")
    trials = Counter(key.split()[0] for key in json.loads(Path("my out/tuning/trials.json").read_text()))
    assert list(trials.values()) == [2] * 4
    assert len(rows_in("tuning")) == 8
    header = Path("my out/tuning.md").read_text().splitlines()[2]
    assert ("SimLex" in header, "MEN" in header, "Google" in header) == (True, False, False)


def test_rows_that_match_nothing_are_an_error_that_lists_the_names():
    done = run_script("reproduce_zhao.sh", "my corpus", "my out", "3", ROWS="unibi", **SMALL)
    assert done.returncode == 2
    assert "they have sgns-win2-uni_uni sgns-win2-uni_bi " in done.stderr
