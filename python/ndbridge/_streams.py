"""Makes any file object read and write all that it is asked to."""

from __future__ import annotations

import errno
import io
import os
import stat
from typing import Any


def _is_plain(file: Any) -> bool:
    """Say whether seeking is free, unlike in a compressed file that claims to be seekable."""
    raw = getattr(file, "raw", file)
    if isinstance(raw, io.FileIO):
        return "a" not in raw.mode and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
    return isinstance(raw, io.BytesIO) and file.seekable()


def _would_block() -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "the file is not ready: open it in blocking mode")


class _Stream:
    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file is open in text mode: open it in binary mode")
        self._file = file
        self._plain = _is_plain(file)

    def seekable(self) -> bool:
        return self._plain

    def tell(self) -> int:
        if not self._plain:
            raise io.UnsupportedOperation("the file cannot seek")
        return int(self._file.tell())

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return self.tell()


class Source(_Stream):
    """A file whose reads are short only at its end."""

    def remaining(self) -> int | None:
        """Count the bytes up to the end, if that can be done without reading them."""
        if not self._plain:
            return None
        here = self.tell()
        end = self.seek(0, os.SEEK_END)
        return end - self.seek(here)

    def fill(self, target: memoryview) -> int:
        filled = 0
        while filled < len(target):
            count = self._read_some(target[filled:])
            if count is None:
                raise _would_block()
            if count == 0:
                break
            filled += count
        return filled

    def _read_some(self, target: memoryview) -> int | None:
        # Subclasses of RawIOBase that define only read inherit a readinto that fails.
        if isinstance(self._file, io.FileIO | io.BufferedReader | io.BufferedRandom):
            return self._file.readinto(target)
        data = self._file.read(len(target))
        if data is None:
            return None
        target[: len(data)] = data
        return len(data)

    def read(self, size: int = -1) -> bytes:
        left = self.remaining() if size < 0 else size
        target = memoryview(bytearray(max(left or 0, 0)))
        return bytes(target[: self.fill(target)])


class Sink(_Stream):
    """A file whose writes are never short."""

    def write(self, data: bytes | memoryview) -> int:
        rest = memoryview(data)
        while rest:
            # Only io's own classes promise not to keep the buffer, which is used again.
            count = self._file.write(rest if self._plain else bytes(rest))
            if count == 0 or (count is None and isinstance(self._file, io.RawIOBase)):
                raise _would_block()
            if count is None:
                break
            rest = rest[count:]
        return len(data)

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()
