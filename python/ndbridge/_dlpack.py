"""DLPack: sharing memory with other libraries."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _dtypes, _shim
from ._convert import asarray
from ._core import Array, ask, plain
from ._device import Device, DeviceLike, by_number
from ._transfer import HostArray

CPU, OPENCL = 1, 4
# Pinned CUDA and ROCm memory is the host's too.
_HOST_TYPES = (CPU, 3, 11)
_READ_ONLY, _IS_COPIED = 1, 2
_VERSION = (1, 0)

_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_TYPES = {dtype: (_CODES[dtype.kind], 8 * dtype.itemsize) for dtype in _dtypes.BY_NUMBER[1:]}
_DTYPES = {(*described, 1): dtype for dtype, described in _TYPES.items()}


def device_of(array: Array) -> tuple[int, int]:
    position = array._device_number >> 1
    return (OPENCL, position - 1) if position else (CPU, 0)


def export(
    array: Array,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """Answer a consumer's call of ``__dlpack__``."""
    if stream is not None:
        raise ValueError(f"stream must be None, not {stream!r}: the array is ready on return")
    own = device_of(array)
    wanted = own if dl_device is None else tuple(dl_device)
    if wanted != own and wanted != (CPU, 0):
        raise BufferError(f"an array on {array.device} cannot go to DLPack device {wanted}")
    if wanted != own and copy is not None and not copy:
        raise BufferError(f"an array on {array.device} reaches the host only by a copy")
    flags = 0
    if copy or wanted != own:
        number = array._device_number if wanted == own else 0
        array, flags = plain.copy_as(array, number, array.dtype, "K", 0), _IS_COPIED
    versioned = max_version is not None and max_version[0] >= _VERSION[0]
    if not array.flags.writeable:
        if not versioned:
            raise BufferError(
                "a read-only array needs DLPack 1.0, which can say so: "
                "pass max_version=(1, 0), or export a copy"
            )
        flags |= _READ_ONLY
    described = (array.shape, device_of(array), _TYPES[array.dtype], flags, versioned)
    return _shim.wrap_dlpack(ask.lend(array), *described)


def host_view(array: Array) -> HostArray:
    """View a cpu array's memory from NumPy.

    Unlike ``numpy.from_dlpack`` before NumPy 2.2, this keeps the array's own flag.
    """
    loan = ask.lend(array)
    keeper = _shim.wrap_dlpack(loan, array.shape, (CPU, 0), _TYPES[array.dtype], 0, True)
    if array.size == 0:
        return np.empty(array.shape, array.dtype)
    interface = {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "strides": array.strides,
        "data": (loan[1], not array.flags.writeable),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, keeper=keeper))


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """Make an array that shares the memory of any DLPack producer.

    Host memory gives a ``cpu`` array. Another ``device`` takes a copy, which
    ``copy=False`` forbids.
    """
    target = None if device is None else Device(device)
    if isinstance(x, Array):
        shared = plain.view(x)
    elif not hasattr(x, "__dlpack__") or not hasattr(x, "__dlpack_device__"):
        raise AttributeError(f"a {type(x).__name__} does not speak DLPack: use asarray")
    else:
        try:
            shared = _import(x, target, copy)
        except BufferError:
            if not isinstance(x, np.ndarray) or (copy is not None and not copy):
                raise
            return asarray(x, device=target or "cpu")
    if target is not None and target is not shared.device and copy is not None and not copy:
        raise BufferError(f"memory on {shared.device} reaches {target} only by a copy")
    return asarray(shared, device=target, copy=copy or None)


def _import(x: Any, target: Device | None, copy: bool | None) -> Array:
    options: dict[str, Any] = {"max_version": _VERSION}
    device_type = x.__dlpack_device__()[0]
    if device_type not in (*_HOST_TYPES, OPENCL):
        if target is None or (copy is not None and not copy):
            raise BufferError(
                f"memory of DLPack device type {int(device_type)} cannot be shared: "
                "pass device= to take a copy through the host"
            )
        options["dl_device"] = (CPU, 0)
    try:
        capsule = x.__dlpack__(**options)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()

    owner, data, offset, where, described, shape, strides, flags = _shim.unwrap_dlpack(capsule)
    dtype = _DTYPES.get(described)
    if dtype is None:
        raise BufferError(f"the DLPack type with (code, bits, lanes) {described} is not supported")
    source = _source_device(*where)
    if target is not None and target.id == source.id:
        source = target
    try:
        return plain.borrow(
            source._number,
            dtype,
            shape,
            strides and [stride * dtype.itemsize for stride in strides],
            data,
            offset,
            bool(flags & _READ_ONLY),
            _shim.keep(owner),
        )
    except (ValueError, TypeError) as error:
        if source is target and not source.fp64:
            raise
        raise BufferError(f"the DLPack tensor is invalid: {error}") from None


def _source_device(device_type: int, index: int) -> Device:
    if device_type in _HOST_TYPES:
        return by_number(0)
    if device_type != OPENCL:
        raise BufferError(f"memory of DLPack device type {device_type} cannot be shared")
    try:
        return Device(f"opencl:{index}")
    except ValueError as error:
        raise BufferError(f"the buffer is of a foreign OpenCL context: {error}") from None
