"""What a stage may use: threads, memory and temporary files."""

import fcntl
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from ngram2vec.data.arrays import DiskArray
from ngram2vec.errors import InputError
from ngram2vec.parallel import Item, Result, in_order, share

if TYPE_CHECKING:
    from ngram2vec.data.cluster import Cluster

log = logging.getLogger(__name__)

SCRATCH_PREFIX = ".ngram2vec-"
ASIDE = "earlier"  # in a scratch folder: holds an output for the moment in which it is being replaced
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Workspace(ExitStack):
    """Leaving it removes the temporary files. `encoding` and `errors` are for text that is read. With a
    `cluster`, tasks run there, and `memory` is each worker's."""

    threads: int = field(default_factory=available_cores)
    memory: int = 4 * 10**9
    temp_dir: Path = field(default_factory=lambda: Path(tempfile.gettempdir()))
    encoding: str = "utf-8"
    errors: str = "strict"
    cluster: "Cluster | None" = None
    is_shared: bool = False  # other processes use its temporary files

    def __post_init__(self) -> None:
        super().__init__()

    @cached_property
    def folder(self) -> Path:
        return self.enter_context(scratch_folder(self.temp_dir.absolute()))

    def __reduce__(self) -> tuple[Any, ...]:
        """A task on a worker gets one thread, its share of the memory, and the same folder."""
        settings = 1, self.memory // self.task_threads, self.temp_dir, self.encoding, self.errors, None, True
        return Workspace, settings, {"folder": self.folder}

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return self.cluster.slots if self.cluster else self.threads

    @property
    def task_threads(self) -> int:
        """How many of them share one process's memory."""
        return self.cluster.threads if self.cluster else self.threads

    def map(self, task: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterator[Result]:
        """The task's result for each item, in order. It must do no harm if it runs twice."""
        if self.cluster:
            return self.cluster.map(task, items, label)
        # A lone task may be long, and only the main thread hears Ctrl-C.
        return map(task, items) if len(items) == 1 else in_order(task, items, self.threads, label)

    def share(
        self,
        task: Callable[[Iterator[Item]], Result],
        items: Sequence[Item],
        label: str,
        threads: int = 0,
    ) -> Iterable[Result]:
        """Deals the items out to one task for each slot, or here for each of `threads`, and gives their
        results."""
        if not self.cluster:
            return share(task, items, threads or self.threads, label)
        n = min(self.slots, len(items))
        return self.cluster.map(lambda first: task(iter(items[first::n])), range(n), label)

    def temporary_file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(dir=self.folder))

    def array(self, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> DiskArray:
        if not self.is_shared:
            return DiskArray(self.temporary_file(), dtype, row_shape)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            return DiskArray(Path(file.name), dtype, row_shape)

    def batch(self, item_bytes: int, most: int) -> int:
        """How many items a task takes at once: `most`, or fewer to keep all threads' tasks within an eighth
        of the memory. `item_bytes` covers all that a task allocates for one item."""
        return max(1, min(most, self.memory // (8 * (max(self.threads, self.task_threads) + 1) * item_bytes)))


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder, locked while in use. One whose lock is free was left by a killed run, and goes."""
    for lock_path in parent.glob(f"{SCRATCH_PREFIX}*/lock"):
        with suppress(OSError), lock_path.open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for earlier in lock_path.parent.glob(f"{ASIDE}/*"):
                if not (parent / earlier.name).exists():
                    earlier.rename(parent / earlier.name)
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
