from pathlib import Path

import pytest
from helpers import run_script, topic_text, zipf_text

NO_TESTS = {"SIMILARITY_SETS": "", "ANALOGY_SETS": ""}


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        *((f"{name}.sh", "SGNS_ITER=auto") for name in ("uni_uni", "uni_bi", "bi_bi", "pipeline")),
        *((f"reproduce_{paper}.sh", "--published") for paper in ("zhao", "gupta")),
        ("demo.sh", "OUTPUT_DIR"),
    ],
)
def test_help_names_the_script_and_its_settings(name, variable):
    done = run_script(name, "--help")
    assert (done.returncode, f"scripts/{name} " in done.stdout, variable in done.stdout) == (0, True, True)


@pytest.mark.parametrize(("name", "sizes"), [("uni_uni.sh", [32, 32]), ("uni_bi.sh", [32, 288])])
def test_a_pipelines_name_says_what_it_pairs(name, sizes):
    Path("corpus").write_text(topic_text())
    assert run_script(name, "corpus", "out", MODELS="ppmi", **NO_TESTS).returncode == 0
    assert [
        len(Path(f"out/counts.n2v/{side}.txt").read_text().split()) for side in ("centres", "contexts")
    ] == sizes


def test_glove_is_left_out_of_a_small_corpus_but_another_failure_stops_the_run():
    Path("corpus").write_text(zipf_text(10_000, 3000))
    done = run_script("uni_uni.sh", "corpus", "out", MODELS="glove,ppmi", **NO_TESTS)
    assert (done.returncode, "GloVe is left out" in done.stderr) == (0, True)
    assert (Path("out/glove.n2v").exists(), Path("out/ppmi.n2v").exists()) == (False, True)
    assert (
        run_script("uni_uni.sh", "corpus", "out", MODELS="glove,ppmi", X_MAX="-1", **NO_TESTS).returncode == 2
    )


def test_a_pipeline_trains_and_scores_all_four_models():
    Path("my corpus").write_text(topic_text())
    Path("sim.txt").write_text("reda redb 9\nreda bluea 1\n")
    Path("an alogy.txt").write_text("reda redb bluea blueb\n")
    settings = {"SIZE": "8", "THREADS_NUM": "1", "SIMILARITY_SETS": "sim.txt", "ANALOGY_SETS": "an alogy.txt"}
    result = run_script("bi_bi.sh", "my corpus", "my out", **settings)
    assert result.returncode == 0, result.stderr
    rows = [line.split("\t") for line in Path("my out/scores.tsv").read_text().splitlines()]
    assert [row[:3] for row in rows[1::2]] == [
        [model, "sim.txt", "2/2"] for model in ("sgns", "glove", "ppmi", "svd")
    ]
    assert rows[1][3] == rows[5][3] == rows[7][3] == "1.000"
    assert [row[1:3] for row in rows[2::2]] == [["an alogy.txt", "1/1"]] * 4
    assert len(Path("my out/sgns.n2v/tokens.txt").read_text().split()) == 288


def test_a_set_in_another_language_costs_its_own_row_but_a_broken_one_stops_the_run():
    Path("corpus").write_text(topic_text())
    Path("known.txt").write_text("reda redb 9\nreda bluea 1\n")
    Path("other.txt").write_text("rot blau 9\nrot gelb 1\n")
    settings = {"MODELS": "ppmi", "SIMILARITY_SETS": "other.txt,known.txt", "ANALOGY_SETS": ""}
    done = run_script("uni_uni.sh", "corpus", "out", **settings)
    assert (done.returncode, "other.txt: the vectors know none" in done.stderr) == (0, True)
    assert Path("out/scores.tsv").read_text().splitlines()[1:] == ["ppmi\tknown.txt\t2/2\t1.000"]
    Path("other.txt").write_text("not a test set\n")
    assert run_script("uni_uni.sh", "corpus", "out", **settings).returncode == 1


def test_a_pipeline_stops_at_the_first_failure():
    Path("corpus").write_text("")
    result = run_script("uni_bi.sh", "corpus", "out", **NO_TESTS)
    assert result.returncode == 1
    assert "has no tokens" in result.stderr.splitlines()[-1]
    assert not list(Path("out").iterdir())


def test_the_demo_from_start_to_end():
    epochs = dict.fromkeys(["SGNS_ITER", "GLOVE_ITER", "CBOW_ITER"], "1")
    done = run_script("demo.sh", OUTPUT_DIR="my demo", SIZE="16", WIN="3", MIN_COUNT="15", **epochs)
    assert done.returncode == 0, done.stderr
    scores = {
        line[:12].strip(): line[12:].split()
        for line in done.stdout.splitlines()
        if line[:4] in ("uni_", "cbow")
    }
    assert len(scores) >= 9
    assert float(scores["uni_uni svd"][0]) > 0.2
    assert "united states:\n" in done.stdout
    assert "philosophical" in done.stdout.partition("philosofical:")[2]
