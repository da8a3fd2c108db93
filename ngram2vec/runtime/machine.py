"""How many cores and how much memory this process may use."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from ngram2vec.errors import InputError

log = logging.getLogger(__name__)

CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
