"""`train` goes on after a kill, and never touches or shows a file that is not its own."""

import signal
import stat
import subprocess
from pathlib import Path

import pytest
from helpers import PROGRAM, contents, start, topic_text

import ngram2vec
from ngram2vec.recipes.plan import Step

TRAIN = "train --corpus_file raw.txt --model_file model.n2v"
WORK = Path("model.n2v.work")


@pytest.fixture(autouse=True)
def raw(own_folder):
    Path("raw.txt").write_text(topic_text())


@pytest.fixture
def interrupt(run, monkeypatch):
    """Runs a command, and presses Ctrl-C after its step of that name."""

    def interrupt(stage, line=TRAIN, meanwhile=lambda: None):
        def run_step(step, run_step=Step.run):
            run_step(step)
            if step.stage.name == "clean":
                meanwhile()
            if step.stage.name == stage:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Step, "run", run_step)
            return run(line, 1 if stage is None else 130)

    return interrupt


def replace_text():
    Path("raw.txt").write_text(topic_text().replace("blue", "navy"))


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
    assert not WORK.exists()


def test_a_text_that_has_changed_since_is_cleaned_again(run, interrupt):
    interrupt("ppmi2svd")
    replace_text()
    run(TRAIN)
    assert "navya" in ngram2vec.load("model.n2v")


def test_a_text_that_changes_while_it_is_cleaned_is_not_taken_for_the_new_one(run, interrupt):
    assert "changed while it was being read" in interrupt(None, meanwhile=replace_text).err
    run(TRAIN)
    assert "navya" in ngram2vec.load("model.n2v")


@pytest.mark.parametrize("record", ["", "{}", '{"epochs": 3}', "[1]"])
def test_a_users_folder_of_that_name_is_left_alone(refused, record):
    (WORK / "best.n2v").mkdir(parents=True)
    (WORK / "train.json").write_text(record)
    (WORK / "corpus.txt").write_text("mine")
    assert "is not a folder that `train` made" in refused(TRAIN)


def test_what_a_user_saves_into_the_work_folder_stays(run, interrupt):
    interrupt("convert")
    run(f"convert --input_file {WORK}/topics.n2v --output_file {WORK}/best.n2v")
    run(TRAIN)
    assert sorted(path.name for path in WORK.iterdir()) == ["best.n2v", "train.json"]
    run(TRAIN)
    assert len(ngram2vec.load(WORK / "best.n2v")) == 32


def test_a_file_that_a_user_has_edited_is_neither_replaced_nor_removed(run, interrupt):
    interrupt("ppmi2svd")
    (WORK / "corpus.txt").write_text("my corrections")
    assert "was not written by `train`" in run(TRAIN, 1).err
    assert (WORK / "corpus.txt").read_text() == "my corrections"


def test_the_copy_of_the_text_is_private_and_goes_when_texts_raise(interrupt):
    Path("shared").mkdir()
    interrupt("corpus2counts", f"{TRAIN} --temp_dir shared")
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in Path("shared").iterdir()] == [0o700]

    def texts():
        yield "a secret"
        raise ZeroDivisionError

    before = set(Path().rglob("*"))
    with pytest.raises(ZeroDivisionError):
        ngram2vec.train(texts=texts(), model_file="other.n2v", temp_dir="shared")
    assert set(Path().rglob("*")) == before


def in_shell(script):
    function = f'ngram2vec() {{ {" ".join(PROGRAM)} "$@"; }}\n'
    return subprocess.run(["sh", "-c", function + script], capture_output=True, text=True)


def test_the_script_of_a_dry_run_makes_the_same_model_and_tidies_up(run):
    script = run(f"{TRAIN} --dry_run --size 6 --min_count 2").out
    assert [path.name for path in Path().iterdir()] == ["raw.txt"]
    assert all(word in script for word in ("seconds", "memory", "disk", "--size 6", "--min_count 2"))
    done = in_shell(script)
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["model.n2v", "raw.txt"]
    ngram2vec.train(corpus_file="raw.txt", model_file="direct.n2v", size=6, min_count=2)
    assert contents("model.n2v") == contents("direct.n2v")


def test_the_script_stops_at_a_stage_that_fails_and_does_not_hinder_train(run):
    script = run(f"{TRAIN} --dry_run").out
    Path("raw.txt").rename("moved.txt")
    done = in_shell(script)
    assert (done.returncode, done.stderr.count("ngram2vec: ")) == (1, 1)
    Path("moved.txt").rename("raw.txt")
    run(TRAIN)


def test_a_stop_while_the_record_is_written_loses_nothing(run, interrupt, monkeypatch):
    def cut_short(path, *_):
        path.write_bytes(b"")
        raise KeyboardInterrupt

    interrupt("ppmi2svd")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", cut_short)
        run(TRAIN, 130)
    assert "cleaning the text" not in run(TRAIN).err
    assert not WORK.exists()
