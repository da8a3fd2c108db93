"""Two requests to glibc's malloc. With another C library they do nothing."""

import ctypes
import platform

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
