"""Shows where time and memory go."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NamedTuple, Self

from . import shim
from .core import runtime
from .errors import LIBRARY_FOLDERS

_recording: set[int] = set()


def synchronize() -> None:
    """Run what is pending for every live array, and wait for every device."""
    runtime.synchronize()


def empty_pool() -> None:
    """Give the freed memory that is kept for reuse back to every device."""
    runtime.empty_pool()


def _users_line() -> bytes:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame = frame.f_back
    line = f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "(background)"
    return line.encode(errors="replace")


_NOT_THE_USERS = (*LIBRARY_FOLDERS, contextmanager.__code__.co_filename)


@contextmanager
def host_work(name: str, size: int) -> Iterator[None]:
    """Record a block as work that fell back to the host, on so many bytes."""
    start = time.perf_counter_ns()
    yield
    if _recording:
        runtime.record_fallback(name, size, time.perf_counter_ns() - start)


class Row(NamedTuple):
    """The work of one kind and name that one line caused on a device."""

    line: str
    kind: str
    name: str
    device: str
    calls: int
    bytes: int
    seconds: float


class Profile:
    """What ``ndbridge.profile()`` records. It can be read once its block has ended."""

    def __init__(self) -> None:
        self._report: tuple[str, list[Row], bytes] | None = None

    def __enter__(self) -> Self:
        if id(self) in _recording:
            raise RuntimeError("the profile is already recording")
        runtime.start_profile(id(self))
        self._report = None
        _recording.add(id(self))
        shim.locate_calls(_users_line)
        return self

    def __exit__(self, *exception: object) -> None:
        _recording.discard(id(self))
        shim.locate_calls(_users_line if _recording else None)
        table, rows, trace = runtime.stop_profile(id(self))
        self._report = table, [Row(*row) for row in rows], trace

    def _finished(self) -> tuple[str, list[Row], bytes]:
        if self._report is None:
            raise RuntimeError("a profile can be read only after its `with` block")
        return self._report

    @property
    def rows(self) -> list[Row]:
        """Every row, longest first."""
        return self._finished()[1]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the first 100,000 events as a JSON trace that Perfetto opens."""
        trace = self._finished()[2]
        with open(os.fspath(path), "wb") as file:
            file.write(trace)

    def __repr__(self) -> str:
        return self._report[0] if self._report else "<ndbridge profile, not finished>"


def profile() -> Profile:
    """Record kernels, compiles, transfers and host fallbacks by source line, within a block.

    After ``with profile() as p:``, ``print(p)`` is a table, and ``p.save(path)`` writes a trace.
    It covers every thread and device, and waits for each piece of work. A pending value counts
    for the line that makes it run.
    """
    return Profile()
