"""Makes the cost of transfers visible: the guard and the counters."""

from collections.abc import Iterator, Sequence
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


class _Counters(NamedTuple):
    uploads: int
    downloads: int
    bytes_uploaded: int
    bytes_downloaded: int
    kernels_launched: int
    kernels_compiled: int
    live_buffers: int
    live_bytes: int


class Stats(_Counters):
    """Totals for this process, over all devices. Subtracting two gives the changes.

    It is a tuple of eight. As in ``os.stat_result``, the others are attributes only.
    """

    peak_bytes = 0
    pooled_bytes = 0

    def __sub__(self, earlier: "Stats") -> "Stats":
        if not isinstance(earlier, Stats):
            return NotImplemented
        return _from_totals([getattr(self, name) - getattr(earlier, name) for name in _TOTALS])

    def __repr__(self) -> str:
        return f"Stats({', '.join(f'{name}={getattr(self, name)}' for name in _TOTALS)})"


_TOTALS = (*Stats._fields, "peak_bytes", "pooled_bytes")


def _from_totals(totals: Sequence[int]) -> Stats:
    made = Stats(*totals[:-2])
    made.peak_bytes, made.pooled_bytes = totals[-2:]
    return made


def stats(*, reset_peak: bool = False) -> Stats:
    """Return a snapshot of the counters. ``reset_peak`` first lowers the peak to the live bytes."""
    if reset_peak:
        runtime.reset_peak()
    return _from_totals(runtime.stats())
