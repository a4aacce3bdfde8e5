"""Makes the cost of transfers visible: the guard and the counters."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from .core import runtime
from .errors import TransferError, TransferWarning, warn_user

_mode: ContextVar[str] = ContextVar("ndbridge.transfer_guard", default="allow")


@contextmanager
def transfer_guard(mode: Literal["allow", "warn", "raise"], /) -> Iterator[None]:
    """Allow, warn of or refuse implicit transfers within a block.

    Implicit are ``np.asarray(a)``, NumPy arrays as operands, and work that falls
    back to the host. Transfers that the code spells out always pass.
    """
    if mode not in ("allow", "warn", "raise"):
        raise ValueError(f"the mode must be 'allow', 'warn' or 'raise', not {mode!r}")
    token = _mode.set(mode)
    try:
        yield
    finally:
        _mode.reset(token)


def is_guarded() -> bool:
    return _mode.get() != "allow"


def implicit_transfer(cause: str, size: int, remedy: str) -> None:
    """Put a transfer of size bytes before the guard."""
    mode = _mode.get()
    if mode == "allow":
        return
    message = f"implicit transfer of {size} bytes: {cause}; {remedy}"
    if mode == "raise":
        raise TransferError(message)
    warn_user(message, TransferWarning)


class Stats(NamedTuple):
    """Totals for this process, over all devices."""

    uploads: int
    downloads: int
    bytes_uploaded: int
    bytes_downloaded: int
    kernels_launched: int
    kernels_compiled: int
    live_buffers: int
    live_bytes: int


def stats() -> Stats:
    """Return a snapshot of the counters."""
    return Stats._make(runtime.stats())
