"""Checks a library's bytes before any of them run."""

from __future__ import annotations

import re
import struct
from pathlib import Path

from .._shim import GUEST_ABI
from ._errors import GoError

_STAMP = re.compile(rb"ndbridge guest ABI (\d+);")
# Of a 64-bit ELF header: where the section headers start, their size and their number.
_SECTIONS = struct.Struct("=40xQ10xHH")
_REBUILD = "build it with python -m ndbridge build"


def read(path: Path) -> bytes:
    image = path.read_bytes()
    if not image.startswith(b"\x7fELF") or len(image) < _SECTIONS.size:
        raise GoError(f"{path} is not a Go package's folder, a .go file or a library")
    # The section headers come last, and the loader crashes on a file that is cut short.
    start, size, count = _SECTIONS.unpack_from(image)
    if start + size * count > len(image):
        raise GoError(f"{path} is truncated: copy it again")
    stamp = _STAMP.search(image)
    if stamp is None:
        raise GoError(f"{path} is not a library that ndbridge built: {_REBUILD}")
    if int(stamp[1]) != GUEST_ABI:
        raise GoError(
            f"{path} was built for ABI version {int(stamp[1])}, "
            f"and this ndbridge has version {GUEST_ABI}: re{_REBUILD}"
        )
    return image
