"""Nothing of a user's is lost: not an input, not a file beside a model, and not finished work."""

import errno
import fcntl
import multiprocessing
import os
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import PROGRAM, ROOT, contents, topic_text, vocabulary_in, zipf_text

import ngram2vec
from ngram2vec.core.files.folders import identity
from ngram2vec.core.files.outputs import replace_folder
from ngram2vec.core.files.scratch import ASIDE, LOCK_NAME, locked, remove_locked, scratch_folder, sweep
from ngram2vec.formats.vocabulary_files import write_vocabulary

VOCAB = "corpus2vocab --corpus_file corpus --min_count 1 --vocab_file"


@pytest.fixture(autouse=True)
def corpus(own_folder):
    Path("corpus").write_text(topic_text(50))


def shell(line):
    return subprocess.run(f"{shlex.join(PROGRAM)} {line}", shell=True, capture_output=True, text=True)


def keep_replacing(source, can_swap):
    if not can_swap:
        sys.modules["ngram2vec.core.files.outputs"].swap = lambda *_: False
    for _ in range(60):
        ngram2vec.convert(input_file=source, output_file="m.n2v", threads_num=1)


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_reader_sees_one_whole_version_while_two_writers_replace_it(can_swap):
    Path("forwards").write_text("the 1 1\ncat 2 2\n")
    Path("backwards").write_text("cat 2 2\nthe 1 1\n")
    ngram2vec.convert(input_file="forwards", output_file="m.n2v")
    process = multiprocessing.get_context("fork").Process
    writers = [process(target=keep_replacing, args=(name, can_swap)) for name in ("forwards", "backwards")]
    for writer in writers:
        writer.start()
    seen = set()
    while any(writer.is_alive() for writer in writers):
        # Where names cannot be swapped, there is a moment with no file. There is none with a mixed one.
        with (
            suppress(*([] if can_swap else [ngram2vec.InputError, OSError])),
            ngram2vec.load("m.n2v") as vectors,
        ):
            seen.add(vectors["the"][0])
    assert (seen, [writer.exitcode for writer in writers]) == ({1}, [0, 0])


def test_a_writer_starts_while_another_has_moved_the_old_folder_aside(monkeypatch):
    Path("old").write_text("the 1 1\n")
    Path("new").write_text("cat 2 2\n")
    ngram2vec.convert(input_file="old", output_file="m.n2v")
    iterdir, aside = Path.iterdir, Path("moved aside by the other writer")

    def move_aside_and_list(folder):
        if folder.name == "m.n2v" and not aside.exists():
            folder.rename(aside)
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", move_aside_and_list)
    ngram2vec.convert(input_file="new", output_file="m.n2v")
    assert aside.exists()
    with ngram2vec.load("m.n2v") as vectors:
        assert list(vectors.tokens) == ["cat"]


def test_a_replaced_folder_does_not_come_back_while_another_writer_has_the_name_free(monkeypatch):
    monkeypatch.setattr("ngram2vec.core.files.outputs.swap", lambda *_: False)
    final = Path("m.n2v")
    final.mkdir()
    with scratch_folder(Path.cwd()) as folder:
        (folder / "new").mkdir()
        replace_folder(folder / "new", final, folder / ASIDE / final.name)
        final.rename("moved aside by the other writer")
    assert not final.exists()


def test_an_open_model_stays_as_it_was(run):
    train = "corpus2skipgram --corpus_file corpus --model_file m.n2v --size 4 --sub 0 --char_buckets 99"
    run(train)
    with ngram2vec.load("m.n2v") as model:
        before = model["reda"], model["redz"]
        run(f"{train} --seed 1")
        assert np.array_equal([model["reda"], model["redz"]], before)


@pytest.mark.parametrize("link", ["symlink", "hard link", "linked folder"])
def test_a_corpus_folder_that_leads_to_the_output(refused, link):
    for folder in ("texts", "other"):
        Path(folder).mkdir()
    Path("other/book").write_text("a b")
    if link == "hard link":
        os.link("other/book", "texts/link")
    else:
        os.symlink("../other/book" if link == "symlink" else "../other", "texts/link")
    assert "would overwrite" in refused("corpus2vocab --corpus_file texts --vocab_file other/book")


def test_standard_streams_are_no_outputs():
    assert "would overwrite" in shell("corpus2vocab --corpus_file - --vocab_file corpus < corpus").stderr
    for name in ("/dev/stdout", "/dev/fd/1"):
        assert (
            "open stream"
            in shell(f"corpus2vocab --corpus_file - --vocab_file {name} </dev/null >> corpus").stderr
        )
    assert Path("corpus").read_text() == topic_text(50)


@pytest.mark.parametrize("stranger", ["thesis.txt", ".git/config", ".env"])
@pytest.mark.parametrize("lists_files", [True, False])
def test_only_what_meta_json_lists_is_replaced(run, refused, stranger, lists_files):
    run(f"{VOCAB} y.n2v")
    Path("y.n2v/.DS_Store").touch()
    run(f"{VOCAB} y.n2v")
    if not lists_files:
        Path("y.n2v/meta.json").write_text('{"format_version": 1}')
    Path("y.n2v", stranger).parent.mkdir(exist_ok=True)
    Path("y.n2v", stranger).write_text("mine")
    assert "did not write" in refused(f"{VOCAB} y.n2v")


def rescued(message):
    return Path(message.rpartition("the finished work is in ")[2].strip())


def test_finished_work_is_kept_when_its_name_is_a_mount_point(run, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    Path("vocab").write_text("earlier")
    monkeypatch.setattr(Path, "replace", busy)
    kept = rescued(run(f"{VOCAB} vocab", 1).err)
    assert kept.parent.stat().st_mode & 0o077 == 0
    assert (len(vocabulary_in(kept)), Path("vocab").read_text()) == (32, "earlier")


def test_a_file_that_appears_during_the_work_is_kept_and_so_is_the_work(run, monkeypatch):
    run(f"{VOCAB} y.n2v")

    def write(*arguments):
        Path("y.n2v/notes").write_text("mine")
        write_vocabulary(*arguments)

    monkeypatch.setattr("ngram2vec.stages.corpus2vocab.write_vocabulary", write)
    kept = rescued(run(f"{VOCAB} y.n2v", 1).err)
    assert Path("y.n2v/notes").read_text() == "mine"
    assert "vocabulary" in run(f"info {kept} --verify").out


def test_a_host_sweeps_only_its_own_scratch_folders(run, monkeypatch):
    with ExitStack() as stack:
        with monkeypatch.context() as unseen_lock:
            unseen_lock.setattr(fcntl, "flock", lambda *_: None)
            live = stack.enter_context(scratch_folder(Path()))
        monkeypatch.setattr(socket, "gethostname", lambda: "another")
        run(f"{VOCAB} vocab")
        assert live.exists()


@pytest.mark.parametrize("name", ["vocab", "vocab.n2v"])
def test_data_is_synced_before_it_gets_its_name_and_keeps_the_old_mode(run, monkeypatch, name):
    run(f"{VOCAB} {name}")
    parts = [Path(name), *Path(name).glob("*")]
    for part in parts:
        part.chmod(0o700 if part.is_dir() else 0o600)
    old, synced = identity(Path(name)), {}
    monkeypatch.delattr(fcntl, "F_FULLFSYNC", raising=False)
    monkeypatch.setattr(os, "fsync", lambda file: synced.update({identity(file): identity(Path(name))}))
    run(f"{VOCAB} {name}")
    assert [synced[identity(part)] for part in parts] == [old] * len(parts)
    assert synced[identity(Path())] == identity(Path(name)) != old
    assert {part.stat().st_mode & 0o077 for part in parts} == {0}


def test_a_zeroed_block_is_found(run, refused):
    train = "corpus2sent2vec --corpus_file corpus --size 64 --sub 0 --input_vector_file v.n2v --reuse"
    run(f"{train} --checkpoint_dir state")
    assert "checksums" in run("info v.n2v --verify").out
    for name in ("v.n2v/vectors.npy", "state/checkpoint.n2v/state_1.npy"):
        with open(name, "r+b") as file:
            file.seek(1024)
            file.write(bytes(4096))
    run("info v.n2v")
    assert "damaged" in refused("info v.n2v --verify")
    assert "damaged" in refused(f"{train} --checkpoint_dir state")
    assert "reused" not in run(train).err
    assert "no checksums" in run(f"info {ROOT}/tests/stored/version1/svd.n2v --verify").out


def test_reuse_runs_a_stage_whose_result_an_upgrade_has_changed(run, monkeypatch):
    run(f"{VOCAB} v.n2v")
    assert "reused" in run(f"{VOCAB} v.n2v --reuse").err
    monkeypatch.setattr(ngram2vec.corpus2vocab.stage.declaration, "revision", 99)
    assert "reused" not in run(f"{VOCAB} v.n2v --reuse").err
    assert "reused" in run(f"{VOCAB} v.n2v --reuse").err


@pytest.mark.parametrize(
    "line",
    [
        "corpus2pairs --corpus_file corpus --vocab_file vocab --context window --context character "
        "--pairs_file",
        "shuffle --input_file corpus --memory_size 0.01 --output_file",
    ],
)
def test_the_order_of_an_output_does_not_depend_on_threads(run, line):
    Path("corpus").write_text(zipf_text(200_000, 1000))
    run(f"{VOCAB} vocab")
    for threads in (2, 512):
        run(f"{line} {threads} --threads_num {threads}")
    assert contents("2") == contents("512")


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"convert --input_file vectors --output_file x.{name}"
            for name in ("ftz", "CSV", "feather", "csv.gz")
        ),
        *(
            f"embed --model_file vectors --corpus_file corpus --vector_file e.{name}"
            for name in ("npz", "h5")
        ),
        "phrases --corpus_file corpus --output_file p.html",
        *(f"{VOCAB} v.{name}" for name in ("json.zst", "bin", "png", "n2v.gz")),
    ],
)
def test_a_name_that_promises_another_format_is_refused(refused, line):
    Path("vectors").write_text("a 1 2\n")
    assert "cannot be" in refused(line, 2)


@pytest.mark.parametrize("name", ["sgns.input", "counts.shuf", "x.vec", "x.txt", "v1.5"])
def test_the_original_toolkits_names_get_text(run, name):
    run(f"{VOCAB} {name}")
    assert len(vocabulary_in(name)) == 32


def test_work_is_private_and_an_output_follows_the_umask(run, monkeypatch):
    modes = []

    def write(output, *arguments):
        write_vocabulary(output, *arguments)
        modes.extend(folder.stat().st_mode & 0o777 for folder in Path().glob("**/.ngram2vec-*"))

    monkeypatch.setattr("ngram2vec.stages.corpus2vocab.write_vocabulary", write)
    Path("shared").mkdir()
    umask = os.umask(0o002)
    try:
        run(f"{VOCAB} v.n2v --temp_dir shared")
        with scratch_folder(Path("shared")) as folder:
            modes.append(folder.stat().st_mode & 0o777)
    finally:
        os.umask(umask)
    assert set(modes) == {0o700}
    assert {part.stat().st_mode & 0o777 for part in Path("v.n2v").iterdir()} == {0o664}


def test_a_scratch_folder_stays_locked_while_it_is_removed(monkeypatch):
    glob, is_there = Path.glob, []

    def glob_after_a_sweep(path, pattern):
        if pattern.startswith(ASIDE) and not is_there:
            is_there.append(None)
            sweep(Path())
            is_there.append(path.exists())
        return glob(path, pattern)

    monkeypatch.setattr(Path, "glob", glob_after_a_sweep)
    with scratch_folder(Path()):
        pass
    assert (is_there[1:], os.listdir()) == ([True], ["corpus"])


def test_a_folder_is_locked_through_a_file_that_does_not_stay():
    (folder := Path("work")).mkdir()
    with locked(folder, ""):
        assert os.listdir(folder) == [LOCK_NAME]
        with pytest.raises(ngram2vec.InputError, match="another run"), locked(folder, ""):
            pass
    assert not os.listdir(folder)
    with locked(folder, ""):
        remove_locked(folder)
    assert not folder.exists()


def test_the_drive_is_flushed_where_fsync_does_not_do_that(run, monkeypatch):
    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, call: flushed.append((identity(file), call)))
    run(f"{VOCAB} vocab")
    assert flushed == [(identity(Path(name)), 51) for name in ("vocab", ".")]
