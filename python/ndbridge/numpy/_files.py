"""Functions that take arrays from files and from others' memory, or write them to files."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array
from .._array.transfer import HostArray
from .._io import files
from .._runtime.core import ArrayLike
from .._runtime.dtypes import SUPPORTED
from .._runtime.errors import HostOnlyError
from ._table import Implementation, in_namespace, register_in_namespace, require


def over_host_memory(host: HostArray) -> Array:
    """Share memory where the device can. A copy is read-only, so that no write to it is lost."""
    with contextlib.suppress(ValueError):
        return xp.asarray(host, copy=False)
    copy = xp.asarray(host)
    copy.flags.writeable = False
    return copy


@in_namespace
def frombuffer(buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0) -> Array:
    return over_host_memory(np.frombuffer(buffer, dtype, count, offset))


@in_namespace
def load(file: Any, mmap_mode: Any = None, allow_pickle: bool = False) -> Any:
    require(not allow_pickle, "pickles")
    start = file.tell() if hasattr(file, "seekable") and file.seekable() else None
    try:
        return files.load(file, mmap_mode=mmap_mode)
    except ValueError as error:  # NumPy reads other dtypes, and has its own errors for the rest.
        if start is not None:
            file.seek(start)
        elif hasattr(file, "read"):
            raise
        raise HostOnlyError(str(error)) from None


def _require_numbers(*arrays: ArrayLike) -> None:
    known = (x.dtype if isinstance(x, Array) else np.asarray(x).dtype for x in arrays)
    require(all(dtype in SUPPORTED for dtype in known), "this data")


@in_namespace
def save(file: Any, arr: ArrayLike, allow_pickle: bool = True) -> None:
    _require_numbers(arr)  # which are never pickled
    files.save(file, arr)


def _archiver(write: Implementation) -> Implementation:
    def archive(file: Any, /, *args: ArrayLike, allow_pickle: bool = True, **named: Any) -> None:
        _require_numbers(*args, *named.values())
        write(file, *args, **named)

    return archive


register_in_namespace(
    np,
    from_dlpack=xp.from_dlpack,
    savez=_archiver(files.savez),
    savez_compressed=_archiver(files.savez_compressed),
)
