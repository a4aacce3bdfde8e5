"""Hands the decompositions and transforms of ``linalg`` and ``fft`` to NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._api.creation import asarray, empty, empty_like
from .._array import Array, baseclass, coerce_all
from .._array.dlpack import host_view
from .._array.promotion import result_type
from .._array.transfer import HostArray, download
from .._runtime import dtypes
from .._runtime.blas import fork_guard
from .._runtime.core import ArrayLike, as_scalar
from .._runtime.device import Device, narrow
from .._runtime.profiling import host_work
from .fallback import arrays_in, check_devices, check_fallback, map_leaves


def on_host(
    name: str,
    function: Callable[..., Any],
    *given: ArrayLike,
    native_to_cpu: bool = False,
    result_shape: tuple[int, ...] | None = None,
    real_result: bool = False,
    **options: Any,
) -> Any:
    """Run a function that only reads its arrays, and put the results on their device.

    Integers become the device's default float. NumPy has no half precision here, so float16 is
    computed in float32 and real results are rounded back.

    On cpu NumPy reads the arrays where they are, and no transfer is counted. With
    ``native_to_cpu`` that is the device's own way to do the work, and the guard lets it pass. Given
    ``result_shape``, the function writes its one result, complex unless ``real_result``, into the
    device's memory.
    """
    arrays = coerce_all(given)
    device, dtype = arrays[0].device, result_type(*arrays, 1.0)
    on_cpu = device.id == "cpu"
    check = check_devices if native_to_cpu and on_cpu else check_fallback
    check(name, [*arrays, *arrays_in(options)] if options else arrays)
    read: Callable[[Array], HostArray] = host_view if on_cpu else download
    working = np.promote_types(dtype, dtypes.float32)
    hosts = [read(x).astype(working, copy=False) for x in arrays]
    options = map_leaves(lambda x: read(x) if arrays_in(x) else x, options)
    timed = host_work(name, sum(x.nbytes for x in arrays))
    if on_cpu and result_shape is not None:
        wide = np.promote_types(working, dtypes.complex64)
        out = empty(result_shape, np.finfo(wide).dtype if real_result else wide, device=device)
        with timed:
            function(*hosts, **options, out=host_view(out))
        return out

    def to_device(result: Any) -> Any:
        host = np.asarray(result)
        wanted = dtype if host.dtype == working else narrow(host.dtype, device)
        return as_scalar(_placed(host, wanted, device))

    with fork_guard(), timed:
        results = function(*hosts, **options)
    return map_leaves(to_device, results)


def _placed(host: HostArray, dtype: dtypes.DType, device: Device) -> Array:
    if device.id != "cpu":
        return asarray(host, dtype, device)
    # An array that borrowed NumPy's memory would count as shared, and so never fuse.
    if host.flags.c_contiguous:
        array: Array = baseclass.empty(device._number, dtype, host.shape, None, 0)
    else:
        array = empty_like(host, dtype, device=device)
    host_view(array)[...] = host
    return array
