"""The standard's creation functions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Literal, cast

import numpy as np

from .._array import Array, baseclass, coerce, coerce_all, core
from .._array.base import MemoryKind, kind_number
from .._array.convert import import_array, to_array
from .._array.indexing import assignable
from .._array.shapes import as_shape
from .._array.transfer import axis_order, check_order
from .._runtime import dtypes
from .._runtime.core import ArrayLike, Order, Shape, runtime
from .._runtime.device import Device, DeviceLike, narrow, resolve
from .._runtime.dtypes import DType, DTypeLike, supported
from .._runtime.errors import warn_of_cast

_to_array: Callable[..., Array] = to_array


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    order: Order = "K",
    memory_kind: MemoryKind | None = None,
) -> Array:
    """Make an array from a NumPy array, nested lists, a scalar or a buffer.

    Host data is copied to the device, unless ``copy=False`` asks to share it,
    which the cpu device can. An ndbridge array that needs no change is shared,
    on its own device, unless it is a scalar result. A PyTorch or CuPy array on a
    GPU is copied there, and ``copy=False`` shares any CUDA array.
    """
    return _to_array(obj, dtype, device, copy, order, memory_kind)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """Make an array that shares the memory of any DLPack producer.

    Host memory gives a ``cpu`` array, and CUDA memory one on its ``cuda`` device.
    Another ``device`` takes a copy, which ``copy=False`` forbids.
    """
    return cast("Array", import_array(x, device, copy))


def _dtype_or(dtype: DTypeLike | None, default: DType, device: Device) -> DType:
    return narrow(default, device) if dtype is None else supported(dtype)


def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike | None = None,
    memory_kind: MemoryKind | None = None,
) -> Array:
    """Make an array with any contents."""
    target, shape = resolve(device), as_shape(shape)
    axes = [*reversed(range(len(shape)))] if check_order(order, "C", "CF") == "F" else None
    dtype = _dtype_or(dtype, dtypes.float64, target)
    return baseclass.empty(target._number, dtype, shape, axes, kind_number(memory_kind))


def _filled(array: Array, value: ArrayLike) -> Array:
    runtime.assign(array, assignable(value, array))
    return array


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike | None = None,
    memory_kind: MemoryKind | None = None,
) -> Array:
    """Make an array with one value throughout."""
    if device is None and isinstance(fill_value, Array):
        device = fill_value.device
    if dtype is None:
        dtype = getattr(fill_value, "dtype", None)
    if dtype is None:
        dtype = narrow(np.asarray(fill_value).dtype, resolve(device))
    return _filled(empty(shape, dtype, order, device=device, memory_kind=memory_kind), fill_value)


def zeros(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike | None = None,
    memory_kind: MemoryKind | None = None,
) -> Array:
    """Make an array of zeros."""
    return _filled(empty(shape, dtype, order, device=device, memory_kind=memory_kind), 0)


def ones(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceLike | None = None,
    memory_kind: MemoryKind | None = None,
) -> Array:
    """Make an array of ones."""
    return _filled(empty(shape, dtype, order, device=device, memory_kind=memory_kind), 1)


def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make an array like another, on its device, with any contents."""
    layout = check_order(order)
    if isinstance(x, Array):
        number = x._device_number if device is None else Device(device)._number
        axes, kind = runtime.order(x, layout), runtime.memory_kind(x)
    else:
        x = np.asarray(x)
        number, axes, kind = resolve(device)._number, axis_order(x, layout), 0
        if layout == "K" and not x.flags.forc:  # A copy has broadcast axes last.
            axes = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
    extents = x.shape if shape is None else as_shape(shape)
    if len(extents) != x.ndim:
        fortran = layout == "F" or (layout == "A" and x.flags["F"] and not x.flags["C"])
        axes = [*reversed(range(len(extents)))] if fortran else None
    return baseclass.empty(
        number, supported(x.dtype if dtype is None else dtype), extents, axes, kind
    )


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make an array like another, with one value throughout."""
    return _filled(empty_like(x, dtype, order, shape=shape, device=device), fill_value)


def zeros_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make an array of zeros like another."""
    return full_like(x, 0, dtype, order, shape=shape, device=device)


def ones_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    *,
    shape: Shape | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """Make an array of ones like another."""
    return full_like(x, 1, dtype, order, shape=shape, device=device)


def _number(value: Any) -> Any:
    number = value.item() if isinstance(value, Array | np.ndarray | np.generic) else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    return number


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Make evenly spaced values from start up to, but without, stop."""
    if stop is None:
        start, stop = 0, start
    target = resolve(device)
    numbers = [_number(value) for value in (start, stop, 1 if step is None else step)]
    whole = all(isinstance(n, int) and -(2**63) <= n < 2**63 for n in numbers)
    default = dtypes.int64 if whole else dtypes.float64
    return baseclass.arange(target._number, *numbers, _dtype_or(dtype, default, target))


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int = 50,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """Make num evenly spaced values from start to stop."""
    target, ends = resolve(device), [_number(start), _number(stop)]
    default = dtypes.complex128 if any(isinstance(n, complex) for n in ends) else dtypes.float64
    dtype = _dtype_or(dtype, default, target)
    if default.kind == "c" and dtype.kind in "iuf":
        warn_of_cast(default, dtype)
        ends = [end.real for end in ends]
    return baseclass.linspace(target._number, *map(complex, ends), num, bool(endpoint), dtype)


def _diagonal(k: int) -> int:
    """Bring k within 64 bits: a diagonal that far out is empty either way."""
    return max(-(2**63), min(operator.index(k), 2**63 - 1))


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Make a matrix with ones on diagonal k, and zeros elsewhere."""
    target = resolve(device)
    dtype = _dtype_or(dtype, dtypes.float64, target)
    columns = n_rows if n_cols is None else n_cols
    return baseclass.eye(target._number, n_rows, columns, _diagonal(k), dtype)


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """Zero the elements above diagonal k of each matrix."""
    return core.tril(coerce(x), _diagonal(k))


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """Zero the elements below diagonal k of each matrix."""
    return core.triu(coerce(x), _diagonal(k))


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Make a grid of coordinates for each of some vectors."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    vectors = coerce_all(arrays)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    lines = (
        core.reshape(vector, [-1 if other == axis else 1 for other in range(len(axes))])
        for vector, axis in zip(vectors, axes, strict=True)
    )
    return tuple(core.astype(core.broadcast_to(line, shape), line.dtype) for line in lines)
