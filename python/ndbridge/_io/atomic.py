"""Replaces a file all at once, or not at all."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_DESCRIPTORS = "/proc/self/fd"


def is_special(path: str) -> bool:
    """Say whether a path leads to a device, a FIFO or a socket."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Open a file that takes the place of another once the block has succeeded."""
    if is_special(path):
        with open(path, "wb") as file:
            yield file
        return
    old = _check_writable(path)
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".ndbridge-{os.urandom(8).hex()}.tmp")
    try:
        unnamed = _open_unnamed(folder)
        with open(temporary, "xb") if unnamed is None else open(unnamed, "wb") as file:
            if old is not None:
                _inherit(file.fileno(), old)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if unnamed is not None:
                # Without a folder's descriptor, os.link would not follow the link in /proc.
                with _opened(_DESCRIPTORS) as descriptors:
                    os.link(str(unnamed), temporary, src_dir_fd=descriptors)
        os.replace(temporary, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.filename == temporary:
            raise OSError(error.errno, error.strerror, path) from None
        raise
    with suppress(OSError), _opened(folder) as descriptor:  # Not every file system can.
        os.fsync(descriptor)


@contextmanager
def _opened(folder: str) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _check_writable(path: str) -> os.stat_result | None:
    """Refuse what ``open`` would refuse, although a rename could replace it."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(old.st_mode) or not os.access(path, os.W_OK):
        code = errno.EISDIR if stat.S_ISDIR(old.st_mode) else errno.EACCES
        raise OSError(code, os.strerror(code), path)
    return old


def _open_unnamed(folder: str) -> int | None:
    """Open a file that even a killed process does not leave behind, where the system can."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _inherit(descriptor: int, old: os.stat_result) -> None:
    # Only root may give a file away, and some file systems have no modes.
    for owner in (-1, old.st_uid):
        with suppress(OSError):
            os.fchown(descriptor, owner, old.st_gid)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
