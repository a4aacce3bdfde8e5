"""Serves the core's reads and writes from any file object. See pyext/core/streams.go."""

from __future__ import annotations

import errno
import io
import itertools
import os
import stat
from collections.abc import Callable
from typing import Any

from .._runtime import shim
from .._runtime.core import runtime

#: How much moves at a time where that takes a copy, which then stays in the cache.
PIECE_BYTES = 256 << 10

_FINISHED, _READ, _WRITE, _SEEK = range(4)
# Only these promise not to keep a buffer, which is the core's memory.
_DIRECT = (io.FileIO, io.BytesIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom)

new_key = itertools.count().__next__


def _seeks_freely(raw: Any) -> bool:
    """A compressed file claims to be seekable too."""
    if isinstance(raw, io.FileIO):
        return "a" not in raw.mode and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
    return isinstance(raw, io.BytesIO) and raw.seekable()


def _would_block() -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "the file is not ready: open it in blocking mode")


class Stream:
    """A file whose reads are short only at its end, and whose writes never are."""

    def __init__(self, file: Any, key: int) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file is open in text mode: open it in binary mode")
        raw = getattr(file, "raw", file)
        self.file, self.key, self.seekable = file, key, _seeks_freely(raw)
        self._direct = type(file) in _DIRECT and type(raw) in _DIRECT

    def run(self, start: Callable[..., Any], *args: object) -> Any:
        """Start a coroutine of the core's, and answer its requests until it gives a result."""
        try:
            step = start(self.key, *args)
            while step[0] != _FINISHED:
                step = runtime.resume_stream(self.key, self._answer(*step))
        except BaseException:
            runtime.abandon_stream(self.key)
            raise
        return step[1]

    def _answer(self, request: int, address: int, size: int, offset: int) -> int:
        if request == _SEEK:
            return int(self.file.seek(offset, os.SEEK_CUR))
        if offset >= 0:
            self.file.seek(offset)
        with shim.memory_at(address, size) as memory:
            return self.readinto(memory) if request == _READ else self.write(memory)

    def remaining(self) -> int:
        """Count the bytes up to the end of a seekable file."""
        here = self.file.tell()
        return int(self.file.seek(0, os.SEEK_END) - self.file.seek(here))

    def readinto(self, target: memoryview) -> int:
        filled = 0
        while filled < len(target):
            if self._direct:
                count = self.file.readinto(target[filled:])
            elif (piece := self.file.read(min(len(target) - filled, PIECE_BYTES))) is None:
                count = None
            else:
                count = len(piece)
                target[filled : filled + count] = piece
            if count is None:
                raise _would_block()
            if count == 0:
                break
            filled += count
        return filled

    def write(self, data: bytes | memoryview) -> int:
        data, done = memoryview(data), 0
        while done < len(data):
            size = len(data) - done if self._direct else min(len(data) - done, PIECE_BYTES)
            count = self.file.write(data[done:] if self._direct else bytes(data[done:][:size]))
            if count == 0 or (count is None and isinstance(self.file, io.RawIOBase)):
                raise _would_block()
            done += size if count is None else count
        return done
