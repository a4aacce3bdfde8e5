"""The ``dask.sizeof`` entry point, which Dask runs in every process that imports it."""

from __future__ import annotations

import sys
from typing import Any

from .._array import Array
from .._core import ask
from . import chunks
from .importing import after_import

#: The part of a worker's memory limit that freed blocks may take.
_CACHE_SHARE = 0.05


def register(sizeof: Any) -> None:
    sizeof.register(Array, measure)
    # Importing dask.array from here would be circular, and slow for those who never use it.
    after_import("dask.array", chunks.register)


def measure(array: Array) -> int:
    """Return the bytes that an array holds, once it holds only its own.

    A worker measures each result in the thread that made it. Left pending, the
    result would keep its inputs alive unseen, and its work would be timed as
    another task's.
    """
    _heed_memory_limit()
    ask.evaluate(array)
    return array.nbytes


def _heed_memory_limit() -> None:
    """Make spilling shrink the process, or the worker's nanny kills it.

    Dask has no hook for a worker's start that needs no set-up, but a worker
    measures each chunk before it stores it.
    """
    module = sys.modules.get("distributed.worker")
    for worker in list(module.Worker._instances) if module else ():
        if limit := worker.memory_manager.memory_limit:
            ask.limit_host_cache(int(limit * _CACHE_SHARE))
