"""Copies a library, checks its bytes before any of them run, and names them."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import struct
from collections.abc import Iterator
from pathlib import Path

from .._shim import GUEST_ABI, copy_library
from ._errors import GoError

_STAMP = rb"ndbridge guest ABI (\d+);"
# Of a 64-bit ELF header: where the section headers start, their size and their number.
_SECTIONS = struct.Struct("=40xQ10xHH")
_SECTION = struct.Struct("=24xQQ24x")  # offset, length
_GO_BUILD_ID = rb"\x04\0\0\0Go\0\0([\w/-]{83})"  # a note, among the first bytes
_REBUILD = "build it with python -m ndbridge build"


@contextlib.contextmanager
def _closing(file: int) -> Iterator[int]:
    try:
        yield file
    finally:
        os.close(file)


@contextlib.contextmanager
def _open_elf(path: Path) -> Iterator[int]:
    """Read no more than a header: a FIFO or a device may never end, and data may be huge."""
    if stat.S_ISREG(path.stat().st_mode):
        with path.open("rb") as file:
            header = os.pread(file.fileno(), _SECTIONS.size, 0)
            if header.startswith(b"\x7fELF") and len(header) == _SECTIONS.size:
                yield file.fileno()
                return
    raise GoError(f"{path} is not a Go package's folder, a .go file or a library")


def _abi_version(file: int, path: Path) -> int:
    length, header = os.fstat(file).st_size, os.pread(file, _SECTIONS.size, 0)
    # The section headers come last, and the loader crashes on a file that is cut short.
    start, size, count = _SECTIONS.unpack(header.ljust(_SECTIONS.size, b"\xff"))
    if start + size * count > length:
        raise GoError(f"{path} is truncated: copy it again")
    table = os.pread(file, size * count, start) if size == _SECTION.size else b""
    # The stamp lies in one of the small ones.
    sections = sorted(_SECTION.iter_unpack(table), key=lambda section: section[1])
    for offset, extent in sections or [(0, length)]:
        if offset + extent <= length and (
            stamp := re.search(_STAMP, os.pread(file, extent, offset))
        ):
            break
    else:
        raise GoError(f"{path} is not a library that ndbridge built: {_REBUILD}")
    if not 1 <= int(stamp[1]) <= GUEST_ABI:
        raise GoError(
            f"{path} was built for ABI version {int(stamp[1])}, "
            f"and this ndbridge has version {GUEST_ABI}: upgrade it, or re{_REBUILD}"
        )
    return int(stamp[1])


def check(path: Path) -> None:
    with _open_elf(path) as file:
        _abi_version(file, path)


def _digest(file: int, abi_version: int) -> str:
    """Go's build ID holds a hash of the file. The pickles of ABI 1 hold one of our own."""
    length, head = os.fstat(file).st_size, os.pread(file, 4096, 0)
    start, size, count = _SECTIONS.unpack_from(head)
    as_linked = start + size * count == length
    if abi_version > 1 and as_linked and (build := re.search(_GO_BUILD_ID, head)):
        return build[1].decode()
    import hashlib  # here, since it takes milliseconds

    return hashlib.sha256(os.pread(file, length, 0)).hexdigest()


@contextlib.contextmanager
def private_copy(path: Path) -> Iterator[tuple[int, str]]:
    """Yield a file in memory, which no later change to the original reaches, and its digest."""
    with _open_elf(path) as original, _closing(copy_library(original)) as copy:
        yield copy, _digest(copy, _abi_version(copy, path))
