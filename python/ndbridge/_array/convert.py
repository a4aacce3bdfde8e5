"""Turns what users pass into arrays."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from .._runtime import shim
from .._runtime.core import ArrayLike, Order, baseclass, runtime
from .._runtime.device import Device, DeviceLike, narrow, resolve
from .._runtime.dtypes import SUPPORTED, DType, DTypeLike, require_numbers, supported
from .._runtime.errors import WideIntegerError, warn_of_cast
from .._runtime.guard import transfer_guard
from . import dlpack
from .base import AnyArray, ArrayBase, MemoryKind, kind_number
from .lists import Contents, is_nesting, scan_lists
from .transfer import HostArray, borrow, check_order, refuse_masked, upload

#: Types that the core takes as they are. ndbridge.Array adds itself.
NATIVE: set[type] = {bool, int, float, complex}

LITERALS = (list, tuple, range, bool, int, float, complex)
_NO_LIST = Contents()


def to_array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    order: Order = "K",
    memory_kind: MemoryKind | None = None,
) -> Any:
    """Do the work of ``ndbridge.asarray``."""
    as_it_is = dtype is None and copy is None and memory_kind is None and order == "K"
    if as_it_is and type(obj) is np.ndarray:
        native = obj.dtype  # The commonest call, where the checks below would outweigh the copy.
        if SUPPORTED.get(native) is native and obj.size and obj.flags.c_contiguous:
            return baseclass.from_bytes(
                resolve(device)._number, native, obj.shape, None, 0, obj.data
            )
    wanted = None if dtype is None else supported(dtype)
    layout = check_order(order)
    if copy is not None and not isinstance(copy, bool | np.bool_ | int):
        raise TypeError(f"copy must be True, False or None, not {copy!r}")
    sharing = copy is not None and not copy
    contents = _NO_LIST
    if type(obj) is not np.ndarray:
        if not sharing and is_nesting(obj):
            contents = scan_lists(obj)
            if contents.device_array is not None:
                obj, copy = _stack(obj, wanted, device, contents.device_array.device), None
        if hasattr(type(obj), "_own_array"):  # a Go object
            obj = obj._own_array()
        if isinstance(obj, ArrayBase):
            return _from_array(obj, wanted, device, copy, layout, memory_kind)
        if isinstance(obj, np.ndarray) and hasattr(obj, "_to_device_array"):  # nd.shared
            return obj._to_device_array(wanted, device, copy, layout, memory_kind)
        if not isinstance(obj, LITERALS) and dlpack.is_on_cuda(obj):
            copied = None if sharing else _own_host_copy(obj, device)
            if copied is None:
                shared = dlpack.share_cuda(obj)
                return _from_array(shared, wanted, device, not sharing, layout, memory_kind)
            obj = copied
    target, kind = resolve(device), kind_number(memory_kind)
    if sharing:
        return _share(obj, wanted, target, layout, kind)
    host = obj if type(obj) is np.ndarray else convert_on_host(obj, wanted)
    if wanted is not None:
        require_numbers(host.dtype)
    elif target.fp64 or contents.has_numpy_data or not _is_literal(obj):
        wanted = supported(host.dtype)
    else:
        wanted = narrow(supported(host.dtype), target)
    return upload(host, wanted, target, layout, kind)


def import_array(x: Any, device: DeviceLike | None, copy: bool | None) -> Any:
    """Do the work of ``ndbridge.from_dlpack``."""
    target = None if device is None else Device(device)
    sharing = copy is not None and not copy
    refuse_masked(x)
    if isinstance(x, ArrayBase):
        shared = baseclass.view(x)
    elif not hasattr(x, "__dlpack__") or not hasattr(x, "__dlpack_device__"):
        raise AttributeError(f"a {type(x).__name__} does not speak DLPack: use asarray")
    else:
        try:
            shared = dlpack.share(x, target, sharing)
        except BufferError:
            if not isinstance(x, np.ndarray) or sharing:
                raise
            return to_array(x, device=target or "cpu")
    if target is not None and target is not shared.device and sharing:
        raise BufferError(f"memory on {shared.device} reaches {target} only by a copy")
    return to_array(shared, device=target, copy=copy or None)


def _own_host_copy(obj: object, device: DeviceLike | None) -> HostArray | None:
    """Convert a CUDA array that lets NumPy do so, as JAX's does, unless it is bound for CUDA.

    It then goes to the default device, like anything else that NumPy converts.
    """
    if hasattr(obj, "__array__") and not resolve(device)._is_cuda:
        with contextlib.suppress(TypeError):  # PyTorch and CuPy refuse
            return convert_on_host(obj, None)
    return None


def _is_literal(obj: object) -> bool:
    return isinstance(obj, LITERALS) and not isinstance(obj, np.generic)


def _stack(items: Any, dtype: DType | None, device: DeviceLike | None, home: Device) -> Any:
    """Join a list that holds device arrays: where they are, unless a device is named."""
    parts = [
        to_array(item, dtype, device or (None if _is_on_device(item) else home)) for item in items
    ]
    return baseclass.stack(0, parts)


def _is_on_device(item: object) -> bool:
    if is_nesting(item):
        return scan_lists(item).device_array is not None
    return isinstance(item, ArrayBase)


def to_host(obj: object) -> HostArray:
    """Return anything but an ndbridge array as a NumPy array, with no copy if it can."""
    if is_nesting(obj):
        scan_lists(obj)
    return convert_on_host(obj, None)


def convert_on_host(obj: object, dtype: DType | None) -> HostArray:
    if type(obj) is bytes:  # which NumPy would take for a string
        return np.frombuffer(obj, np.uint8)
    if not _is_literal(obj):
        with transfer_guard("allow"):  # It may wrap device arrays.
            subclassed = _unwrapped(obj)
        refuse_masked(subclassed)  # which is also what a netCDF variable gives
        return np.asarray(subclassed)
    host = np.asarray(obj, dtype)
    if host.dtype.kind == "O" and all(isinstance(x, int | float | complex) for x in host.ravel()):
        raise WideIntegerError("an integer exceeds the limit of 64 bits: pass a float dtype")
    return host


def _unwrapped(obj: Any) -> Any:
    try:
        return np.asanyarray(obj)
    except ValueError:
        # In a program that imports ndbridge.numpy, __array__ gives a device array.
        if hasattr(obj, "__array__") and isinstance(inner := obj.__array__(), ArrayBase):
            return np.asanyarray(inner)
        raise


def _from_array(
    array: ArrayBase,
    dtype: DType | None,
    device: DeviceLike | None,
    copy: bool | None,
    order: str,
    memory_kind: str | None,
) -> Any:
    number = array._device_number if device is None else Device(device)._number
    dtype = array.dtype if dtype is None else dtype
    warn_of_cast(array.dtype, dtype)
    if copy is None and array._is_scalar:
        copy = True  # As in NumPy, a write to the array must not reach the scalar.
    if not copy:
        changes = {
            "dtype": dtype is not array.dtype,
            "device": number != array._device_number,
            "order": order in "CF" and not array.flags[order],
            "memory kind": memory_kind is not None and memory_kind != array.memory_kind,
        }
        if not any(changes.values()):
            return array if type(array) in NATIVE else baseclass.view(array)
        if copy is not None:
            changed = next(name for name, differs in changes.items() if differs)
            raise ValueError(f"another {changed} needs a copy, and copy=False")
    kind = runtime.memory_kind(array) if memory_kind is None else kind_number(memory_kind)
    return baseclass.copy_as(array, number, dtype, order, kind)


def refusal(reason: object) -> ValueError:
    return ValueError(f"copy=False cannot be met: {reason}")


def check_unchanged(array: HostArray | ArrayBase, dtype: DType | None, order: str) -> None:
    """Refuse to share an array that would need another dtype or order."""
    if dtype is not None and dtype != array.dtype:
        raise refusal(f"the data is {array.dtype}, not {dtype}")
    if order in "CF" and not array.flags["C" if order == "C" else "F"]:
        raise refusal(f"the data is not in {order} order")


def _share(obj: object, dtype: DType | None, device: Device, order: str, kind: int) -> Any:
    if isinstance(obj, (*LITERALS, np.generic)):
        raise refusal(f"a {type(obj).__name__} has no memory to share")
    host = (
        convert_on_host(obj, None) if type(obj) is bytes else np.array(obj, copy=False, subok=True)
    )
    refuse_masked(host)
    if supported(host.dtype) != host.dtype:
        raise refusal("the data is not in this machine's byte order")
    check_unchanged(host, dtype, order)
    if device.id != "cpu" or kind != 0:
        raise refusal("only device='cpu', with the default memory kind, can use ordinary memory")
    try:
        return borrow(host, device)
    except BufferError as error:
        raise refusal(error) from None


def as_class(fresh: Any, cls: type[AnyArray], parent: object) -> AnyArray:
    """Turn an Array that nobody else holds into an instance of a subclass."""
    if cls is type(fresh):
        return fresh
    array = shim.retype(fresh, cls)
    finalize = getattr(array, "__array_finalize__", None)
    if finalize is not None:
        finalize(parent)
    return array
