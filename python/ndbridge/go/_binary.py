"""Checks a library's bytes before any of them run."""

from __future__ import annotations

import re
import stat
import struct
from pathlib import Path

from .._shim import GUEST_ABI
from ._errors import GoError

_STAMP = re.compile(rb"ndbridge guest ABI (\d+);")
# Of a 64-bit ELF header: where the section headers start, their size and their number.
_SECTIONS = struct.Struct("=40xQ10xHH")
_REBUILD = "build it with python -m ndbridge build"


def _is_elf(path: Path) -> bool:
    """Read no more than a header: a FIFO or a device may never end, and data may be huge."""
    if not stat.S_ISREG(path.stat().st_mode):
        return False
    with path.open("rb") as file:
        header = file.read(_SECTIONS.size)
    return header.startswith(b"\x7fELF") and len(header) == _SECTIONS.size


def read(path: Path) -> bytes:
    if not _is_elf(path):
        raise GoError(f"{path} is not a Go package's folder, a .go file or a library")
    image = path.read_bytes()
    # The section headers come last, and the loader crashes on a file that is cut short.
    start, size, count = _SECTIONS.unpack_from(image)
    if start + size * count > len(image):
        raise GoError(f"{path} is truncated: copy it again")
    stamp = _STAMP.search(image)
    if stamp is None:
        raise GoError(f"{path} is not a library that ndbridge built: {_REBUILD}")
    if not 1 <= int(stamp[1]) <= GUEST_ABI:
        raise GoError(
            f"{path} was built for ABI version {int(stamp[1])}, "
            f"and this ndbridge has version {GUEST_ABI}: upgrade it, or re{_REBUILD}"
        )
    return image
