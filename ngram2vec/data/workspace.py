"""What a stage may use: threads, memory and temporary files."""

import fcntl
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from numpy.typing import DTypeLike

from ngram2vec.data.arrays import DiskArray
from ngram2vec.errors import InputError

log = logging.getLogger(__name__)

SCRATCH_PREFIX = ".ngram2vec-"
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Workspace(ExitStack):
    """Leaving it removes the temporary files. `encoding` and `errors` are for text that is read."""

    threads: int = field(default_factory=available_cores)
    memory: int = 4 * 10**9
    temp_dir: Path = field(default_factory=lambda: Path(tempfile.gettempdir()))
    encoding: str = "utf-8"
    errors: str = "strict"

    def __post_init__(self) -> None:
        super().__init__()

    @cached_property
    def folder(self) -> Path:
        return self.enter_context(scratch_folder(self.temp_dir))

    def array(self, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> DiskArray:
        file = self.enter_context(tempfile.TemporaryFile(dir=self.folder))  # noqa: SIM115
        return DiskArray(file, dtype, row_shape)

    def batch(self, item_bytes: int, most: int) -> int:
        """How many items a task takes at once: `most`, or fewer to keep all threads' tasks within an eighth
        of the memory. `item_bytes` covers all that a task allocates for one item."""
        return max(1, min(most, self.memory // (8 * (self.threads + 1) * item_bytes)))


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder, locked while in use. One whose lock is free was left by a killed run, and goes."""
    for lock_path in parent.glob(f"{SCRATCH_PREFIX}*/lock"):
        with suppress(OSError), lock_path.open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(lock_path.parent)
    try:
        folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
    except OSError as error:
        raise InputError(f"{parent}: cannot write in this folder ({error.strerror}); name another") from None
    try:
        with (folder / "new").open("wb") as lock:
            # Where the file system has no locks, the folder gets none and no other run removes it.
            with suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
                (folder / "new").rename(folder / "lock")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def require_memory(nbytes: int, purpose: str, remedy: str, *, announce: bool = True) -> None:
    """Says what a model needs, and refuses at once what the machine cannot hold."""
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        limit = min(limit, int(CGROUP_LIMIT.read_text()))
    if nbytes > limit:
        raise InputError(
            f"{purpose} needs {nbytes / 1e9:,.1f} GB of memory and this machine has {limit / 1e9:,.1f}; "
            f"{remedy}"
        )
    if announce:
        log.info("%s needs %s MB of memory", purpose, f"{-(-nbytes // 10**6):,}")
