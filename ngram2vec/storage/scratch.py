"""Private temporary folders. Each is locked while in use; one whose lock is free was left by a killed run."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ngram2vec.errors import InputError

PREFIX, SUFFIX = ".ngram2vec-", ".scratch"
ASIDE = "earlier"  # holds an output for the moment in which it is being replaced


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    sweep(parent)
    while True:
        try:
            folder = Path(tempfile.mkdtemp(SUFFIX, PREFIX, parent))
        except OSError as error:
            raise InputError(
                f"{parent}: cannot write in this folder ({error.strerror}); name another"
            ) from None
        try:
            # Until it is locked, another run may sweep it away.
            try:
                lock = (folder / "lock").open("ab")
            except FileNotFoundError:
                continue
            with lock:
                with suppress(OSError):  # where the file system has no locks, no run sweeps
                    fcntl.flock(lock, fcntl.LOCK_EX)
                if os.fstat(lock.fileno()).st_nlink:
                    yield folder
                    return
        finally:
            _remove(folder)


def sweep(parent: Path) -> None:
    for folder in parent.glob(f"{PREFIX}*{SUFFIX}"):
        with suppress(OSError):
            if not folder.is_symlink() and folder.stat().st_uid == os.getuid():
                with (folder / "lock").open("ab") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(folder)


def _remove(folder: Path) -> None:
    """An output that stepped aside for one that never came goes back first."""
    for earlier in folder.glob(f"{ASIDE}/*"):
        if not (folder.parent / earlier.name).exists():
            earlier.rename(folder.parent / earlier.name)
    shutil.rmtree(folder, ignore_errors=True)
