"""The ``dask.array.backends`` entry point, which Dask's ``array.backend`` setting selects."""

from __future__ import annotations

from typing import Any

import numpy as np
from dask.array.backends import NumpyBackendEntrypoint, array_creation_dispatch
from dask.array.core import map_blocks
from dask.utils import Dispatch

from .._api.creation import arange, asarray, empty
from .._array import Array
from .._runtime.device import get_default_device, narrow

# Dask's own creation functions, which make chunks like the array that they are shown.
_dask = array_creation_dispatch.dispatch("numpy")

_to_device = Dispatch("to_ndbridge")
_to_device.register((np.ndarray, Array), asarray)


class Backend(NumpyBackendEntrypoint):
    """Creates chunks on the default device of whichever process runs the task.

    Random numbers are NumPy's, and so are their chunks.
    """

    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return _to_device

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        if isinstance(data._meta, Array):
            return data
        return data.map_blocks(asarray, meta=asarray(data._meta, **options), **options)

    @staticmethod
    def ones(shape: Any, *args: Any, **options: Any) -> Any:
        return _dask.ones(shape, *args, **_on_device(options))

    @staticmethod
    def zeros(shape: Any, *args: Any, **options: Any) -> Any:
        return _dask.zeros(shape, *args, **_on_device(options))

    @staticmethod
    def empty(shape: Any, *args: Any, **options: Any) -> Any:
        return _dask.empty(shape, *args, **_on_device(options))

    @staticmethod
    def full(shape: Any, fill_value: Any, **options: Any) -> Any:
        return _dask.full(shape, fill_value=fill_value, **_on_device(options))

    @staticmethod
    def arange(start: Any = None, /, stop: Any = None, step: Any = 1, **options: Any) -> Any:
        # Dask's own range settles the chunks. Its keys do not depend on the type of the
        # chunks, so they would be confused with those of a NumPy range.
        plan = _dask.arange(start, stop, step, **options)
        if options.get("like") is not None:
            return plan
        given = options.get("dtype") is not None
        meta = empty(0, dtype=plan.dtype if given else narrow(plan.dtype, get_default_device()))
        first = 0 if start is None or stop is None else start
        return map_blocks(
            _range_chunk, first, step, chunks=plan.chunks, meta=meta, dtype=meta.dtype
        )


def _range_chunk(first: float, step: float, block_info: Any) -> Array:
    (span,) = block_info[None]["array-location"]
    return (first + arange(*span) * step).astype(block_info[None]["dtype"], copy=False)


def _on_device(options: dict[str, Any]) -> dict[str, Any]:
    """Ask for chunks on the device, unless the caller has chosen their type."""
    if options.get("meta") is not None:
        return options
    meta = empty(0, dtype=options.get("dtype"))
    return options | {"meta": meta, "dtype": meta.dtype}
