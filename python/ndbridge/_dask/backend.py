"""The ``dask.array.backends`` entry point, for ``dask.config.set({"array.backend": "ndbridge"})``."""

from __future__ import annotations

from typing import Any

import numpy as np
from dask.array.backends import NumpyBackendEntrypoint, array_creation_dispatch
from dask.graph_manipulation import clone
from dask.utils import Dispatch

from .._array import Array
from .._convert import asarray
from .._creation import arange, empty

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
        if options.get("like") is not None:
            return _dask.arange(start, stop, step, **options)
        if options.get("dtype") is None:
            zero = (start or 0) * 0 + (stop or 0) * 0
            options["dtype"] = arange(zero, zero, step).dtype
        like = options["like"] = empty(0, dtype=options["dtype"])
        # Dask leaves like out of the keys, which a range of NumPy chunks would share.
        return clone(_dask.arange(start, stop, step, **options), seed=str(like.device))


def _on_device(options: dict[str, Any]) -> dict[str, Any]:
    """Ask for chunks on the device, unless the caller has chosen their type."""
    if options.get("meta") is not None:
        return options
    meta = empty(0, dtype=options.get("dtype"))
    return options | {"meta": meta, "dtype": meta.dtype}
