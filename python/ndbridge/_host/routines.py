"""Hands the decompositions and transforms of ``linalg`` and ``fft`` to NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api.creation import asarray
from .._array import coerce_all
from .._array.promotion import result_type
from .._array.transfer import download
from .._runtime import dtypes
from .._runtime.core import ArrayLike, as_scalar
from .._runtime.device import narrow
from .fallback import arrays_in, check_fallback, map_leaves


def on_host(name: str, function: Callable[..., Any], *given: ArrayLike, **options: Any) -> Any:
    """Run a function that only reads its arrays, and put the results on their device.

    Integers become the device's default float. NumPy has no half precision here, so float16 is
    computed in float32 and real results are rounded back.
    """
    arrays = coerce_all(given)
    check_fallback(name, arrays_in((arrays, options)))
    device, dtype = arrays[0].device, result_type(*arrays, 1.0)
    working = np.promote_types(dtype, dtypes.float32)
    hosts = [download(x).astype(working, copy=False) for x in arrays]
    options = map_leaves(lambda x: download(x) if arrays_in(x) else x, options)

    def to_device(result: Any) -> Any:
        host = np.asarray(result)
        wanted = dtype if host.dtype == working else narrow(host.dtype, device)
        return as_scalar(asarray(host, wanted, device))

    return map_leaves(to_device, function(*hosts, **options))
