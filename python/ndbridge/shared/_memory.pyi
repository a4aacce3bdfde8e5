"""The C module in pyext/sharedmem. Devices go by number."""

from collections.abc import Callable
from typing import Any

def configure(connect: Callable[[], tuple[int, int]], default_device: Callable[[], int], /) -> None:
    """Say how to get the addresses of the core's allocator, and the default device."""

def expect_fork() -> None:
    """Announce that this thread is about to fork."""

def call(
    device: int,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any] = ...,
    /,
) -> Any:
    """Call a function, during which NumPy allocates from a device."""

def device_of(array: object, /) -> int | None:
    """Return the device whose memory holds an array."""

def block_of(array: object, /) -> tuple[int, int, int, bool, object] | None:
    """Return that memory's device, start and cl_mem, whether it is pinned, and any lease."""

def move(array: object, home: object, /) -> bool:
    """Copy a dense array that has no views into as many fresh bytes, and swap their memory."""

def take_over(view: object, /) -> None:
    """Make a view own its memory, if it covers a base that nothing else refers to."""

def lease(device: int, start: int, size: int, buffer: int, locked: bool, loan: object, /) -> object:
    """List lent memory while the result lives. None means that it partly overlaps a block."""

def numba_symbols() -> dict[str, int]:
    """Return the addresses of the functions that compiled code calls, by name."""
