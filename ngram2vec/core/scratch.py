"""Private temporary folders. Each is locked while in use; one whose lock is free was left by a killed run.

Locks on shared storage may hold for one host alone. So a folder's name has its host's, and a host sweeps only
its own.
"""

import errno
import fcntl
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64

from ngram2vec.errors import InputError

SUFFIX = ".scratch"
ASIDE = "earlier"  # holds an output for the moment in which it is being replaced


def _prefix() -> str:
    return f".ngram2vec-{xxh3_64(socket.gethostname().encode()).hexdigest()}-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    sweep(parent)
    while True:
        try:
            folder = Path(tempfile.mkdtemp(SUFFIX, _prefix(), parent))
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENOSPC, errno.EDQUOT):
                raise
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
    for folder in parent.glob(f"{_prefix()}*{SUFFIX}"):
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


@contextmanager
def locked(folder: Path, remedy: str) -> Iterator[None]:
    """Refuses a folder that another run has locked."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another run is using it; {remedy}") from None
        except OSError:  # the file system has no locks
            pass
        yield
    finally:
        os.close(descriptor)
