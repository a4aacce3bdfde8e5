"""The ``dask.sizeof`` entry point, which Dask runs in every process that imports it."""

from __future__ import annotations

from typing import Any

from .._array import Array
from .._runtime.core import runtime
from . import chunks, worker
from .importing import after_import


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
    worker.adapt()
    runtime.evaluate(array)
    return array.nbytes
