"""kill -9, Ctrl-C and a full disk, at each point of each stage.

A forked copy of this process runs the stage, and is stopped just before its nth call on the file system.
"""

import gzip
import itertools
import os
import resource
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

import pytest
from every_command import WRITERS, line_of, prepare
from helpers import contents, start

from ngram2vec.cli.main import main

EVENTS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "fcntl.flock"}
# All commands publish through the same code, so faults are swept over one for each shape of output: a file
# with a folder, a folder after spilled runs, a compressed file, and a file that is written in place.
each_shape = pytest.mark.parametrize("command", ["pairs2vocab", "corpus2counts", "corpus2pairs", "embed"])
THOROUGH = ("pairs2vocab",)  # it takes every point, and the others every fourth
OLD = b'{"format_version": 1, "files": {}}\n'
each_writer = pytest.mark.parametrize("command", WRITERS)


def forked(line, set_up):
    if not (child := os.fork()):
        status = 99
        try:
            set_up()
            status = main(line.split())
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def signal_at(point, number):
    calls = itertools.count()

    def hook(event, _):
        if event in EVENTS and next(calls) == point:
            signal.raise_signal(number)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(hook)


def limit_files_to(size):
    sys.stderr = sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def outputs():
    def whole(path):
        if path.is_dir():
            assert (path / "meta.json").read_text().endswith("}\n")
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else contents(path)

    return {path.name: whole(path) for path in Path().glob("out*")}


class Scene:
    """A command whose outputs are there from an earlier run, with other contents."""

    def __init__(self, run, command):
        prepare(run)
        self.run, self.line = run, line_of(command)
        run(self.line)
        self.new, self.names = outputs(), sorted(os.listdir())
        self.reset()
        self.old = outputs()

    def reset(self):
        for path in Path().glob("out*"):
            if path.is_dir():
                shutil.rmtree(path)
                path.mkdir()
                path /= "meta.json"
            path.write_bytes(gzip.compress(b"old") if path.suffix == ".gz" else OLD)

    def check(self, may_be_aside=False):
        """Only a kill between the two renames that replace a folder leaves its name free for a while."""
        assert may_be_aside or outputs().keys() == self.old.keys()
        assert all(found in (self.old[name], self.new[name]) for name, found in outputs().items())
        self.run("shuffle --input_file ratings --output_file vocab.next")
        os.remove("vocab.next")
        assert sorted(os.listdir()) == self.names
        assert all(found in (self.old[name], self.new[name]) for name, found in outputs().items())
        self.reset()


@each_shape
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)], ids=["kill", "ctrl-c"]
)
def test_a_signal_at_any_point(run, command, number, status):
    scene = Scene(run, command)
    for point in itertools.count(0, 1 if command in THOROUGH else 4):
        if not (found := forked(scene.line, lambda: signal_at(point, number))):  # noqa: B023
            break
        assert found == status, point
        scene.check(may_be_aside=number == signal.SIGKILL)
    assert (point > 8, outputs()) == (True, scene.new)


@each_shape
def test_a_disk_that_fills_at_any_point(run, command):
    scene = Scene(run, command)
    for size in (3**n - 1 for n in itertools.count()):
        if not (status := forked(scene.line, partial(limit_files_to, size))):
            break
        assert (status, outputs(), sorted(os.listdir())) == (1, scene.old, scene.names), size
    assert (size > 0, outputs()) == (True, scene.new)


@each_writer
def test_an_output_that_cannot_be_written_or_is_not_ours_is_refused(run, refused, command):
    scene = Scene(run, command)
    # A command that wrote in place, and not through the shared code, would lose its earlier output here.
    assert (forked(scene.line, partial(limit_files_to, 8)), outputs()) == (1, scene.old)
    assert "cannot write" in refused(line_of(command, "missing/out"))
    for name in scene.old:
        Path(name.replace("out", "mine")).mkdir()
        Path(name.replace("out", "mine"), "thesis").write_text("all of it")
    assert "did not write" in refused(line_of(command, "mine"))
    for folder in Path().glob("mine*"):
        (folder / "meta.json").write_bytes(OLD)
    assert "did not write" in refused(line_of(command, "mine"))


@each_writer
def test_an_output_never_replaces_an_input(run, refused, command):
    prepare(run)
    before = set(os.listdir())
    run(line_of(command))
    name = min(set(os.listdir()) - before)
    trains = command.endswith(("sgns", "glove", "cbow", "skipgram", "sent2vec"))
    line = line_of(command) + " --test_file ratings" * trains
    sources = before & set(line.split())
    assert sources
    for source in sources:
        os.rename(name, f"before-{source}")
        os.symlink(source, name)
        assert "would overwrite" in refused(line), source


def test_two_runs_share_a_folder(run):
    prepare(run)
    with start(f"{line_of('pairs2sgns', 'slow')} --iter 1000000") as slow:
        try:
            next(logged for logged in slow.stderr if logged.startswith("epoch"))
            in_use = sorted(Path().glob(".ngram2vec-*"))
            run(line_of("corpus2counts"))
            assert sorted(Path().glob(".ngram2vec-*")) == in_use != []
        finally:
            slow.kill()
