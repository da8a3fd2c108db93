"""How many cores and how much memory this process may use, within a container's or a scheduler's limits."""

import ctypes
import logging
import math
import os
import platform

import proclimits

from ngram2vec.errors import InputError

log = logging.getLogger(__name__)


def available_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, math.ceil(proclimits.get_cpu_limit() or allowed))


def available_memory() -> int:
    budget = proclimits.get_memory_budget()
    return budget.limit if budget else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(nbytes: int, purpose: str, remedy: str, *, announce: bool = True) -> None:
    """Says what a model needs, and refuses at once what the machine cannot hold."""
    limit = available_memory()
    if nbytes > limit:
        raise InputError(
            f"{purpose} needs {nbytes / 1e9:,.1f} GB of memory and this process may use {limit / 1e9:,.1f}; "
            f"{remedy}"
        )
    if announce:
        log.info("%s needs %s MB of memory", purpose, f"{-(-nbytes // 10**6):,}")


M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGEST_HEAP_BLOCK = 1 << 25  # to which glibc raises its own threshold, unless a setting pins it

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    """Before large buffers are filled: they are mapped apart, so freed blocks would stay resident."""
    if _glibc:
        _glibc.malloc_trim(0)


def reuse_freed_memory() -> None:
    """Dask starts its workers with MALLOC_TRIM_THRESHOLD_=65536. Every block of pairs then lies on fresh
    pages, whose faults cost half as much as the counting."""
    if _glibc:
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK)
        _glibc.mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_HEAP_BLOCK)
