"""A trainer's folder of checkpoints: its whole state, and snapshots of its word vectors."""

import fcntl
import logging
import os
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ngram2vec.data.arrays import Array
from ngram2vec.data.native import NativeFile, NativeWriter
from ngram2vec.data.outputs import META_NAME, Output, staging
from ngram2vec.data.provenance import Provenance, files_in, is_whole, learning_curve, provenance_in, recipe
from ngram2vec.data.vector_files import CHECKPOINT_KIND, save_dense, write_word_vectors
from ngram2vec.data.vectors import DenseVectors
from ngram2vec.data.workspace import Workspace
from ngram2vec.errors import InputError

log = logging.getLogger(__name__)

WRITE_ROWS = 1 << 13


@dataclass(frozen=True)
class Progress:
    """All of a run's state but its weights. A turn is one block of one epoch; it fixes the draws.

    `turn` turns are done, and the `curve` is up to date for `noted` of them. The loss and the examples are
    the current epoch's. The order of the blocks is that for `threads`.
    """

    n_blocks: int
    threads: int
    turn: int = 0
    noted: int = 0
    loss: float = 0
    n_examples: int = 0
    all_examples: int = 0
    curve: tuple[dict[str, float], ...] = ()

    def after(self, loss: float, n_examples: int) -> "Progress":
        """One turn later."""
        counts = self.n_examples + n_examples, self.all_examples + n_examples
        return Progress(
            self.n_blocks, self.threads, self.turn + 1, self.noted, self.loss + loss, *counts, self.curve
        )


class Checkpoints:
    """Refuses at once a folder that is in use, or whose checkpoint is of other work."""

    def __init__(self, folder: Path, interval: float, provenance: Provenance, workspace: Workspace) -> None:
        self.path, self.interval = folder / "checkpoint.n2v", interval
        self.provenance, self.workspace = provenance, workspace
        folder.mkdir(parents=True, exist_ok=True)
        workspace.callback(os.close, lock := os.open(folder, os.O_RDONLY))
        with suppress(OSError):  # the file system may have no locks
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"{folder}: another run is using it; name another --checkpoint_dir"
                ) from None
        with staging(self.path):
            self.found = NativeFile(self.path, [CHECKPOINT_KIND], workspace) if self.path.exists() else None
        if self.found:
            earlier = provenance_in(self.found.meta)
            if not (earlier and is_whole(self.path)):
                raise InputError(f"{self.path}: is damaged; delete it to start afresh")
            if recipe(earlier) != recipe(provenance):
                raise self._foreign(_difference(earlier, provenance))
        self.saved_turn, self.saved_at = 0, time.monotonic()

    def _foreign(self, difference: str) -> InputError:
        return InputError(
            f"{self.path}: was made with another {difference}; repeat that command, or name another "
            "--checkpoint_dir"
        )

    def restore(self, arrays: list[Array], fresh: Progress) -> Progress:
        self.saved_at = time.monotonic()
        if not self.found:
            return fresh
        numbers = {
            name: self.found.number(name, 2**63) for name in asdict(fresh) if name not in ("loss", "curve")
        }
        loss = self.found.settings.get("loss")
        if not isinstance(loss, int | float) or not 0 < numbers["threads"] < 2**31:
            raise self.found.damaged(META_NAME)
        if numbers["n_blocks"] != fresh.n_blocks:
            raise self._foreign("--threads_num")
        for index, array in enumerate(arrays):
            self.found.array(f"state_{index}", [np.float32], array.shape).fill(array, 0)
        self.saved_turn = numbers["turn"]
        log.info("resuming from %s, in epoch %d", self.path, self.saved_turn // fresh.n_blocks + 1)
        return Progress(**numbers, loss=loss, curve=tuple(learning_curve(self.found.statistics)))

    def is_due(self) -> bool:
        return time.monotonic() - self.saved_at >= self.interval

    def save(self, arrays: list[Array], vectors: DenseVectors, progress: Progress) -> None:
        settings = asdict(progress)
        with staging(self.path) as staged:
            output = Output(self.path, staged, self.provenance, {"curve": settings.pop("curve")})
            with NativeWriter(output, CHECKPOINT_KIND) as writer:
                writer.settings.update(settings)
                save_dense(writer, replace(vectors, contexts=None), self.workspace)
                for index, array in enumerate(arrays):
                    stored = writer.array(f"state_{index}", np.float32, array.shape[1:])
                    for lo in range(0, len(array), WRITE_ROWS):
                        stored.append(array[lo : lo + WRITE_ROWS])
            # The last one is about to go, so this one has to outlive a power cut.
            for name in files_in(staged):
                with name.open("rb") as file:
                    os.fsync(file.fileno())
            output.publish()
        self.saved_turn, self.saved_at = progress.turn, time.monotonic()
        log.info("saved %s", self.path)

    def snapshot(self, done: float, vectors: DenseVectors) -> None:
        path = self.path.with_name(f"snapshot-{round(100 * done):03}.n2v")
        provenance = self.provenance | {"output": f"checkpoint_dir {path.stem}"}
        with staging(path) as staged:
            write_word_vectors(
                output := Output(path, staged, provenance, {"done": done}), vectors, self.workspace
            )
            output.publish()


def _difference(earlier: Provenance, now: Provenance) -> str:
    def facts(provenance: Provenance) -> dict[str, object]:
        inputs = {
            flag: [entry["fingerprint"] for entry in entries]
            for flag, entries in provenance["inputs"].items()
        }
        return provenance["options"] | inputs

    if earlier["command"] != now["command"]:
        return f"command, {earlier['command']}"
    first, second = facts(earlier), facts(now)
    return " and ".join(f"--{name}" for name in first | second if first.get(name) != second.get(name))
