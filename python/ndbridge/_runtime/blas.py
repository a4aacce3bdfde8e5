"""Makes a fork wait for our calls of NumPy's BLAS and LAPACK.

OpenBLAS stops its workers at a fork, and another thread's call then hangs or goes wrong.
"""

from __future__ import annotations

import os
import threading
import weakref
from contextlib import ExitStack

_registry = threading.RLock()
#: One for each thread, so that their calls overlap.
_locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
_own = threading.local()


def fork_guard() -> threading.RLock:
    """Return the lock to hold during a call."""
    if not hasattr(_own, "lock"):
        with _registry:
            _locks.add(made := threading.RLock())
            _own.lock = made
    lock: threading.RLock = _own.lock
    return lock


def _wait_for_calls() -> None:
    _own.held = held = ExitStack()
    held.enter_context(_registry)
    for lock in list(_locks):
        held.enter_context(lock)


def _resume() -> None:
    if held := vars(_own).pop("held", None):
        held.close()


os.register_at_fork(before=_wait_for_calls, after_in_parent=_resume, after_in_child=_resume)
