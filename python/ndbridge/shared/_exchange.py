"""Passes memory between shared arrays and ndbridge arrays."""

from __future__ import annotations

import numpy as np

from .._array import Array, baseclass, upload
from .._array.base import kind_number
from .._array.convert import check_unchanged, refusal
from .._array.transfer import HostArray, view_at
from .._runtime import shim
from .._runtime.core import runtime
from .._runtime.device import Device, DeviceLike, by_number, get_default_device
from .._runtime.dtypes import DType, supported
from . import _memory


def to_device(
    host: HostArray,
    dtype: DType | None,
    device: DeviceLike | None,
    copy: bool | None,
    order: str,
    memory_kind: str | None,
) -> Array:
    """Answer ``ndbridge.asarray`` for a plain view of a shared array."""
    number, start, buffer, pinned, _ = _memory.block_of(host) or (0, 0, 0, False, None)
    owner, kind = by_number(number), kind_number(memory_kind)
    dtype = supported(host.dtype) if dtype is None else dtype
    if copy is None or copy:
        return upload(
            host, dtype, _reachable(owner) if device is None else Device(device), order, kind
        )

    target = owner if device is None else Device(device)
    check_unchanged(host, dtype, order)
    if memory_kind not in (None, "shared"):
        raise refusal(f"the memory is of kind 'shared', not {memory_kind!r}")
    if target.id == "cpu":
        buffer = 0
    elif target.id != owner.id:
        raise refusal(f"the memory is shared with {owner}, not {target}")
    elif pinned:
        raise refusal(f"{owner} has no fine-grained SVM, so it reaches host memory only by DMA")
    first, read_only = host.__array_interface__["data"]
    layout = (host.shape, host.strides, start, buffer, first)
    try:
        return baseclass.borrow_shared(target._number, dtype, *layout, read_only, shim.keep(host))
    except BufferError as error:
        raise refusal(error) from None


def _reachable(device: Device) -> Device:
    """Return a device, or the default if this is a forked child that has lost it."""
    try:
        runtime.open_device(device._number)
    except RuntimeError:
        return get_default_device()
    return device


def host_view(array: Array) -> HostArray:
    """View an ndbridge array's memory, which counts as a device's while the view lives."""
    if array.device.id != "cpu" and array.memory_kind != "shared":
        raise refusal(
            f"the host cannot use memory of kind {array.memory_kind!r} on {array.device}: "
            "make the array with memory_kind='shared'"
        )
    if array.size == 0:
        empty: HostArray = _memory.call(array._device_number, np.empty, (array.shape, array.dtype))
        empty.flags.writeable = array.flags.writeable
        return empty
    start, size, buffer, first = runtime.shared_place(array)
    if not start:
        raise refusal(f"{array.device} has no fine-grained SVM, so the host cannot use its memory")
    loan = array.__dlpack__(max_version=(1, 0))
    lease = _memory.lease(array._device_number, start, size, buffer, array.device._is_cuda, loan)
    if lease is None:
        raise refusal("the array's memory partly overlaps that of another shared array")
    return view_at(first, array, (loan, lease), array.strides, not array.flags.writeable)
