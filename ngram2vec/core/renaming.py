"""Puts a file or a folder in the place of another, so that a reader or a power cut finds one of the two."""

import ctypes
import errno
import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

AT_FDCWD, SWAP = -100, 2  # Linux calls the flag RENAME_EXCHANGE, and macOS RENAME_SWAP
_libc = ctypes.CDLL(None)


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on the disk."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except PermissionError:  # a folder that we may only write in
        return
    try:
        _flush(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's cache. Not every file system has the stronger call.
    if hasattr(fcntl, "F_FULLFSYNC"):
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def swap(first: Path, second: Path) -> bool:
    """Exchanges two names in one step. Returns False if that fails, as it does on NFS."""
    names = os.fsencode(first), os.fsencode(second)
    if hasattr(_libc, "renameat2"):
        return not _libc.renameat2(AT_FDCWD, names[0], AT_FDCWD, names[1], SWAP)
    return hasattr(_libc, "renamex_np") and not _libc.renamex_np(*names, SWAP)


def replace_folder(new: Path, final: Path, aside: Path) -> None:
    """Replaces a folder, which a plain rename cannot do if it has files. Where names cannot be swapped, the
    old folder first moves to `aside`. It tries again whenever another writer gets in between."""
    while not (final.exists() and swap(new, final)):
        try:
            if final.exists():
                shutil.rmtree(aside, ignore_errors=True)
                aside.parent.mkdir(exist_ok=True)
                final.rename(aside)
            new.rename(final)
            shutil.rmtree(aside, ignore_errors=True)  # or a sweep might put it back
            return
        except OSError as error:
            lost_a_race = error.errno in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT)
            if not (lost_a_race and new.exists() and final.parent.exists()):
                raise
