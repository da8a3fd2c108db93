import json
import signal
import time
from pathlib import Path

import pytest
from helpers import TRAINERS, contents, prepare_training, start, topic_text, turns_saved, zipf_text

each_trainer = pytest.mark.parametrize("name", TRAINERS)
SGNS = f"{TRAINERS['pairs2sgns']} --input_vector_file out.n2v --size 8 --threads_num 1"


@each_trainer
def test_a_run_that_is_stopped_in_every_way_gives_the_same_bytes(run, name):
    prepare_training(run, zipf_text(50_000, 2000))
    line = f"{TRAINERS[name]} --size 8 --iter 60 --threads_num 1"
    run(f"{line} --input_vector_file unbroken.n2v")
    line += " --input_vector_file out.n2v --checkpoint_dir state"
    # Saving after every block makes it likely that the kill comes in the middle of a save.
    for pause in (0, 0.013):
        before = turns_saved()
        with start(f"{line} --checkpoint_interval 0") as process:
            while turns_saved() <= before:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.001)
            time.sleep(pause)
            process.kill()
    for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143)):
        before = turns_saved()
        with start(line) as process:
            for _ in range(2):  # the first may report on work of the run before
                next(logged for logged in process.stderr if logged.startswith("epoch"))
            process.send_signal(number)
            log = process.stderr.read()
        assert (process.returncode, turns_saved() > before) == (status, True), log
    assert not Path("out.n2v").exists()
    assert "resuming" in run(line).err
    assert contents("out.n2v") == contents("unbroken.n2v")
    assert Path("out.n2v/meta.json").read_text() == Path("unbroken.n2v/meta.json").read_text()
    assert [path.name for path in Path("state").iterdir()] == ["checkpoint.n2v"]


def test_a_checkpoint_of_other_work_is_refused(run, refused):
    prepare_training(run, topic_text(200))
    run(f"{SGNS} --checkpoint_dir state")
    assert "another --lr" in refused(f"{SGNS} --checkpoint_dir state --lr 0.1")
    prepare_training(run, topic_text(200, seed=1))
    assert "another --pairs_file" in refused(f"{SGNS} --checkpoint_dir state")
    Path("state/checkpoint.n2v/state_0.npy").write_text("")
    assert "damaged" in refused(f"{SGNS} --checkpoint_dir state")


def test_two_runs_cannot_share_a_folder_of_checkpoints(run):
    prepare_training(run, topic_text(200))
    with start(f"{SGNS} --checkpoint_dir state --iter 1000000") as process:
        next(logged for logged in process.stderr if logged.startswith("epoch"))
        try:
            assert "another run" in run(f"{SGNS} --checkpoint_dir state", 1).err
        finally:
            process.kill()


def test_divergence_keeps_the_last_good_checkpoint(run, monkeypatch):
    prepare_training(run, topic_text(200))
    line = "counts2glove --counts_file counts.n2v --input_vector_file out"
    line += " --checkpoint_dir state --checkpoint_interval 0"
    saved = []
    monkeypatch.setattr(
        "ngram2vec.trainers.glove.train_cells",
        lambda *_: saved.append(1) or ([1, 1, float("nan")][len(saved) - 1], 1),
    )
    assert "--lr" in run(line, 1).err
    assert turns_saved() == 2
    assert "redb" in run("distance --vector_file state/checkpoint.n2v --query reda --top_num 31").out


@each_trainer
def test_scores_along_the_way_are_those_of_the_snapshots_and_change_nothing(run, name):
    prepare_training(run, topic_text(300))
    Path("sim").write_text(
        "".join(f"red{a} {b} {b == 'reda':d}\n" for a in "bcdefgh" for b in ("reda", "pinka"))
    )
    line = f"{TRAINERS[name]} --size 8 --iter 4 --threads_num 1"
    run(f"{line} --input_vector_file plain.n2v")
    run(f"{line} --input_vector_file out.n2v --test_file sim --snapshots 4 --checkpoint_dir state")
    assert contents("out.n2v") == contents("plain.n2v") == contents("state/snapshot-100.n2v")
    curve = json.loads(run("info out.n2v --json").out)["statistics"]["curve"]
    snapshots = sorted(Path("state").glob("snapshot-*"))
    scores = [
        json.loads(run(f"similarity_eval --input_vector_file {path} --test_file sim --json").out)
        for path in snapshots
    ]
    assert len(scores) == 4
    assert [p["sim spearman"] for p in curve if "sim spearman" in p] == [
        round(s["spearman"], 4) for s in scores
    ]


@pytest.mark.parametrize("flag", ["--snapshots 3", "--checkpoint_interval 1", "--freeze"])
def test_a_flag_that_needs_another_is_refused(run, refused, flag):
    prepare_training(run, topic_text(200))
    assert "does nothing" in refused(f"{SGNS} {flag}", 2)
