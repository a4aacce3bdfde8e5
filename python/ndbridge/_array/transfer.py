"""Moves elements between NumPy arrays and devices."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from .._runtime import shim
from .._runtime.core import ArrayLike, Order, baseclass, runtime
from .._runtime.device import Device
from .._runtime.dtypes import SUPPORTED, DType, DTypeLike, supported
from .._runtime.errors import HostOnlyError, warn_of_cast
from .._runtime.guard import implicit_transfer
from .base import ArrayBase

HostArray: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

#: How much passes through host memory at a time, where it has to.
CHUNK_BYTES = 16 << 20


def check_order(order: str | None, default: str = "K", allowed: str = "KACF") -> str:
    if order is None:
        return default
    if not isinstance(order, str) or len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"order must be one of {', '.join(map(repr, allowed))}, not {order!r}")
    return order.upper()


def refuse_masked(obj: object) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(obj, masked.MaskedArray):
        raise HostOnlyError("a masked array would lose its mask: pass .filled(value) or .data")


def axis_order(host: HostArray, order: str) -> Sequence[int] | None:
    """List the axes of a host array's stand-in from slowest to fastest. None is C order."""
    if host.ndim < 2 or order == "C" or (order != "F" and host.flags.c_contiguous):
        return None
    if order == "F" or host.flags.f_contiguous:
        return tuple(reversed(range(host.ndim)))
    return None if order == "A" else runtime.stride_order(host.shape, host.strides) or None


def _slabs(shape: tuple[int, ...], itemsize: int) -> Iterator[tuple[Any, ...]]:
    """Cut a shape, in C order, into indices that each select at most a chunk."""
    axis, inner = len(shape), itemsize
    while axis > 0 and inner * shape[axis - 1] <= CHUNK_BYTES:
        axis -= 1
        inner *= shape[axis]
    if axis == 0 or 0 in shape:
        yield (...,)
        return
    step = CHUNK_BYTES // inner
    for outer in np.ndindex(shape[: axis - 1]):
        for start in range(0, shape[axis - 1], step):
            yield (*outer, slice(start, start + step))


def upload(host: HostArray, dtype: DType, device: Device, order: str = "K", kind: int = 0) -> Any:
    """Copy a host array of any layout, and convert it on the way."""
    axes = axis_order(host, order)
    described = (device._number, dtype, host.shape, axes, kind)
    if axes is not None:
        host = host.transpose(axes)
    if host.dtype.kind == "c" and dtype.kind in "iuf":
        warn_of_cast(host.dtype, dtype)
        host = host.real
    if host.size == 0:
        return baseclass.from_bytes(*described, b"")
    if host.flags.c_contiguous and host.dtype == dtype:
        return baseclass.from_bytes(*described, host.data)
    array = baseclass.empty(*described)
    room, at = np.empty(min(host.size, CHUNK_BYTES // dtype.itemsize), dtype), 0
    for index in _slabs(host.shape, dtype.itemsize):
        slab = host[index]
        chunk = room[: slab.size]
        np.copyto(chunk.reshape(slab.shape), slab, "unsafe")
        runtime.upload(array, axes, at, chunk.data)
        at += chunk.nbytes
    return array


def borrow(host: HostArray, device: Device) -> Any:
    """Make a cpu array over a native host array's memory, or raise BufferError."""
    address, read_only = host.__array_interface__["data"]
    dtype = supported(host.dtype)
    return baseclass.borrow(
        device._number, dtype, host.shape, host.strides, address, 0, read_only, shim.keep(host)
    )


def view_at(
    address: int, array: ArrayBase, keeper: object, strides: tuple[int, ...], read_only: bool
) -> HostArray:
    """View an array from NumPy, given its first element's address and what keeps that valid."""
    interface = {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "strides": strides,
        "data": (address, read_only),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, keeper=keeper))


def _empty_in_order(shape: tuple[int, ...], dtype: DType, axes: tuple[int, ...]) -> HostArray:
    ascending = tuple(range(len(shape)))
    if axes in (ascending, ascending[::-1]):
        return np.empty(shape, dtype, "C" if axes == ascending else "F")
    return np.empty([shape[axis] for axis in axes], dtype).transpose(np.argsort(axes))


def download(array: ArrayBase, order: str = "K") -> HostArray:
    """Copy an array into fresh host memory."""
    if array.ndim < 2 or order == "C":
        host = np.empty(array.shape, array.dtype)
        runtime.read(array, None, host.data)
    else:
        axes = runtime.memory_order(array, order)
        host = _empty_in_order(array.shape, array.dtype, axes)
        runtime.read(array, axes, host.transpose(axes).data)
    return host


def download_slabs(
    array: ArrayBase, axes: Sequence[int] | None
) -> Iterator[tuple[tuple[Any, ...], HostArray]]:
    """Copy an array, with its axes in some order, through one chunk of host memory.

    This gives each slab's index and elements, and counts as one download.
    """
    source = baseclass.view(array)
    if axes is not None:
        source = source.transpose(axes)
    if source.nbytes <= CHUNK_BYTES:
        yield (...,), download(source, "C")
        return
    itemsize, at = source.itemsize, 0
    room = np.empty(CHUNK_BYTES // itemsize, source.dtype)
    stage = None
    if not source.flags.c_contiguous:
        stage = baseclass.empty(source._device_number, source.dtype, 1 + room.size, None, 0)
    for index in _slabs(source.shape, itemsize):
        slab = source[index]
        chunk = room[: slab.size]
        if stage is None:
            runtime.download(source, None, at, chunk.data)
        else:
            # The core counts a download when it starts at byte 0, so only the first slab does.
            start = min(at, 1)
            runtime.assign(stage[start : start + slab.size].reshape(slab.shape), slab)
            runtime.download(stage, None, start * itemsize, chunk.data)
        at += chunk.nbytes
        yield index, chunk.reshape(slab.shape)


def _convert_into(array: ArrayBase, out: HostArray) -> None:
    """Download into host memory of any layout and dtype."""
    axes = axis_order(out, "K")
    target = out if axes is None else out.transpose(axes)
    if target.flags.c_contiguous and target.flags.aligned and target.dtype == array.dtype:
        runtime.read(array, axes, target.data)
    else:
        for index, slab in download_slabs(array, axes):
            target[index] = slab


def download_into(array: ArrayBase, out: HostArray) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a numpy.ndarray, not {type(out).__name__}")
    refuse_masked(out)
    if out.shape != array.shape:
        raise ValueError(f"out has shape {out.shape}, and the array {array.shape}")
    if SUPPORTED.get(out.dtype) is not array.dtype:
        raise TypeError(f"out has dtype {out.dtype}, and the array {array.dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if runtime.is_shared(array):  # out may be the very memory that is being read.
        out[...] = download(array)
    else:
        _convert_into(array, np.asarray(out))


def asnumpy(a: ArrayLike, /, order: Order = "K", out: HostArray | None = None) -> HostArray:
    """Copy an array to a new, writable NumPy array, or into ``out``.

    Anything but an ndbridge array goes through ``numpy.asarray``.
    """
    checked: Any = check_order(order)
    if not isinstance(a, ArrayBase):
        if out is None:
            return np.asarray(a, order=checked)
        np.copyto(out, a, casting="equiv")
    elif out is None:
        return download(a, checked)
    else:
        download_into(a, out)
    return out


def for_numpy(array: ArrayBase, dtype: DTypeLike | None, copy: bool | None) -> HostArray:
    """Answer NumPy's call of ``__array__``."""
    if copy is not None and not copy:
        raise ValueError(
            "an ndbridge array reaches NumPy only by a copy, so copy=False cannot be met: "
            "to share the memory of a cpu array, use numpy.from_dlpack"
        )
    implicit_transfer("NumPy converts a device array", array.nbytes, "call .numpy() to allow it")
    if dtype is None:
        return download(array)
    if array.nbytes <= CHUNK_BYTES or np.dtype(dtype).kind not in "biufc":
        return download(array).astype(dtype, copy=False)
    host = _empty_in_order(array.shape, np.dtype(dtype), runtime.memory_order(array, "K"))
    _convert_into(array, host)
    return host
