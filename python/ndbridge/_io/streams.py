"""Makes any file object read and write all that it is asked to."""

from __future__ import annotations

import errno
import io
import os
import stat
from typing import Any

#: How much moves at a time where that takes a copy, which then stays in the cache.
PIECE_BYTES = 256 << 10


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
        # Other classes may inherit a readinto that fails, or that copies as read does.
        direct = isinstance(self._file, io.FileIO | io.BufferedReader | io.BufferedRandom)
        filled = 0
        while filled < len(target):
            if direct:
                count = self._file.readinto(target[filled:])
            else:
                piece = self.read(min(len(target) - filled, PIECE_BYTES))
                count = len(piece)
                target[filled : filled + count] = piece
            if count is None:
                raise _would_block()
            if count == 0:
                break
            filled += count
        return filled

    def read(self, size: int = -1) -> bytes:
        left, pieces = (self.remaining() or 0) if size < 0 else size, []
        while left > 0:
            piece = self._file.read(min(left, PIECE_BYTES))
            if piece is None:
                raise _would_block()
            if not piece:
                break
            pieces.append(piece)
            left -= len(piece)
        return b"".join(pieces)


class Sink(_Stream):
    """A file whose writes are never short."""

    def write(self, data: bytes | memoryview) -> int:
        rest = memoryview(data)
        while rest:
            # Only io's own classes promise not to keep the buffer, which is used again.
            piece = rest if self._plain else bytes(rest[:PIECE_BYTES])
            count = self._file.write(piece)
            if count == 0 or (count is None and isinstance(self._file, io.RawIOBase)):
                raise _would_block()
            rest = rest[len(piece) if count is None else count :]
        return len(data)

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()
