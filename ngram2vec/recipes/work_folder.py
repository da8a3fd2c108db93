"""The folder in which `train` keeps its stages' files until the model is made, so that it can go on after a
kill."""

import json
import re
import shutil
from pathlib import Path

from ngram2vec.core.flags import Location
from ngram2vec.core.folders import parsed_meta
from ngram2vec.core.job import Job
from ngram2vec.core.provenance import digest, provenance_in
from ngram2vec.core.scratch import locked, remove_locked, sweep
from ngram2vec.errors import InputError

MARKER = "train.json"  # says that the folder is ours, and what its corpus was cleaned from
OUR_FILES = re.compile(r"(corpus|texts)\.txt|[a-z-]+\.n2v|[a-z]+-state|train\.json")


def work_folder_for(model: Path, temp_dir: Location | None) -> Path:
    if temp_dir:
        return Path(temp_dir) / f"{model.name}-{digest(str(model.resolve()))[:8]}.work"
    return model.with_name(f"{model.name}.work")


class WorkFolder:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self.job = path, job
        job.check_is_no_input(path)
        if path.exists() and not (path / MARKER).exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path}: is not a folder that `train` made; remove it, or name another --model_file"
            )
        path.mkdir(exist_ok=True)
        job.workspace.enter_context(locked(path, "name another --model_file"))
        (path / MARKER).touch()
        for file in path.iterdir():
            job.check_is_no_input(file)

    def holds_this_corpus(self) -> bool:
        earlier = provenance_in(parsed_meta((self.path / MARKER).read_bytes()))
        if not earlier or self.job.reads_a_stream() or not self.job.inputs:
            return False
        return earlier["revision"] == self.job.flags.revision and not self.job.differences_from(earlier)

    def forget_corpus(self) -> None:
        (self.path / MARKER).write_text("")
        for state in self.path.glob("*-state"):  # a checkpoint of other work would be refused
            shutil.rmtree(state)

    def remember_corpus(self) -> None:
        (self.path / MARKER).write_text(json.dumps(self.job.provenance("model_file")))

    def remove(self) -> None:
        """A file that a user has put there stays, and the folder with it."""
        sweep(self.path)
        ours = [file for file in self.path.iterdir() if OUR_FILES.fullmatch(file.name)]
        for file in sorted(ours, key=lambda file: file.name == MARKER):
            if file.is_dir():
                shutil.rmtree(file)
            else:
                file.unlink()
        remove_locked(self.path)
