"""Moves elements between NumPy arrays and devices."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _shim
from ._core import Array, ArrayLike, Order, ask, plain
from ._device import Device
from ._dtypes import SUPPORTED, DType, DTypeLike, supported
from ._guard import implicit_transfer

HostArray: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
MemoryKind: TypeAlias = Literal["device", "shared", "host"]

# In the order of internal/device.
MEMORY_KINDS: tuple[MemoryKind, ...] = ("device", "shared", "host")

#: How much passes through host memory at a time, where it has to.
CHUNK_BYTES = 16 << 20


def kind_number(memory_kind: str | None) -> int:
    if memory_kind is None:
        return 0
    if memory_kind not in MEMORY_KINDS:
        raise ValueError(f"memory_kind must be 'device', 'shared' or 'host', not {memory_kind!r}")
    return MEMORY_KINDS.index(memory_kind)


def check_order(order: str | None, default: str = "K", allowed: str = "KACF") -> str:
    if order is None:
        return default
    if not isinstance(order, str) or len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"order must be one of {', '.join(map(repr, allowed))}, not {order!r}")
    return order.upper()


def refuse_masked(obj: object) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(obj, masked.MaskedArray):
        raise TypeError("a masked array would lose its mask: pass .filled(value) or .data")


def axis_order(host: HostArray, order: str) -> Sequence[int] | None:
    """List a host array's axes from slowest to fastest. None is C order."""
    if host.ndim < 2 or order == "C" or (order != "F" and host.flags.c_contiguous):
        return None
    if order == "F" or host.flags.f_contiguous:
        return tuple(reversed(range(host.ndim)))
    if order == "A" or 0 in host.strides:
        return None
    return sorted(range(host.ndim), key=lambda axis: -abs(host.strides[axis]))


def upload(host: HostArray, dtype: DType, device: Device, order: str = "K", kind: int = 0) -> Array:
    """Copy a host array of any layout, and convert it on the way."""
    axes = axis_order(host, order)
    array = plain.empty(device._number, dtype, host.shape, axes, kind)
    if axes is not None:
        host = host.transpose(axes)
    if host.size == 0:
        ask.upload(array, axes, 0, b"")
    elif host.flags.c_contiguous and host.dtype == dtype:
        ask.upload(array, axes, 0, host.data)
    else:
        at = 0
        nditer: Any = np.nditer  # whose stubs lack the "contig" flag
        chunks = nditer(
            host,
            flags=["external_loop", "buffered", "refs_ok"],
            op_flags=[["readonly", "contig"]],
            op_dtypes=[dtype],
            order="C",
            casting="unsafe",
            buffersize=min(host.size, CHUNK_BYTES // dtype.itemsize),
        )
        for chunk in chunks:
            ask.upload(array, axes, at, chunk.data)
            at += chunk.nbytes
    return array


def borrow(host: HostArray, device: Device) -> Array:
    """Make a cpu array over a native host array's memory, or raise BufferError."""
    address, read_only = host.__array_interface__["data"]
    dtype = supported(host.dtype)
    return plain.borrow(
        device._number, dtype, host.shape, host.strides, address, 0, read_only, _shim.keep(host)
    )


def download(array: Array, order: str = "K") -> HostArray:
    """Copy an array into fresh host memory."""
    axes = None if array.ndim < 2 or order == "C" else ask.order(array, order)
    if axes is None or axes == tuple(range(array.ndim)):
        host = np.empty(array.shape, array.dtype)
        ask.read(array, None, host.data)
        return host
    if axes == tuple(reversed(range(array.ndim))):
        host = np.empty(array.shape, array.dtype, order="F")
    else:
        host = np.empty([array.shape[axis] for axis in axes], array.dtype)
        host = host.transpose(np.argsort(axes))
    ask.read(array, axes, host.transpose(axes).data)
    return host


def download_into(array: Array, out: HostArray) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a numpy.ndarray, not {type(out).__name__}")
    refuse_masked(out)
    if out.shape != array.shape:
        raise ValueError(f"out has shape {out.shape}, and the array {array.shape}")
    if SUPPORTED.get(out.dtype) is not array.dtype:
        raise TypeError(f"out has dtype {out.dtype}, and the array {array.dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    axes = axis_order(out, "K")
    target = out if axes is None else out.transpose(axes)
    # Memory that the array itself may be reading cannot be written as it goes.
    direct = target.flags.c_contiguous and target.flags.aligned and target.dtype.isnative
    if direct and not ask.is_shared(array):
        ask.read(array, axes, target.data)
    else:
        out[...] = download(array)


def asnumpy(a: ArrayLike, /, order: Order = "K", out: HostArray | None = None) -> HostArray:
    """Copy an array to a new, writable NumPy array, or into ``out``.

    Anything but an ndbridge array goes through ``numpy.asarray``.
    """
    checked: Any = check_order(order)
    if not isinstance(a, Array):
        if out is None:
            return np.asarray(a, order=checked)
        np.copyto(out, a, casting="equiv")
    elif out is None:
        return download(a, checked)
    else:
        download_into(a, out)
    return out


def for_numpy(array: Array, dtype: DTypeLike | None, copy: bool | None) -> HostArray:
    """Answer NumPy's call of ``__array__``."""
    if copy is not None and not copy:
        raise ValueError(
            "an ndbridge array reaches NumPy only by a copy, so copy=False cannot be met: "
            "to share the memory of a cpu array, use numpy.from_dlpack"
        )
    implicit_transfer("NumPy converts a device array", array.nbytes, "call .numpy() to allow it")
    host = download(array)
    return host if dtype is None else host.astype(dtype, copy=False)
