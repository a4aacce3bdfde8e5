"""DLPack: sharing memory with other libraries."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

import numpy as np

from .._runtime import dtypes, shim
from .._runtime.core import baseclass, runtime
from .._runtime.device import Device, DeviceLike, by_number
from .._runtime.errors import UnsupportedError, warn_user
from .base import ArrayBase
from .convert import to_array
from .transfer import HostArray, refuse_masked, view_at

CPU, OPENCL = 1, 4
_DEVICE_TYPES = {"cpu": CPU, "opencl": OPENCL}
# Pinned CUDA and ROCm memory is the host's too.
_HOST_TYPES = (CPU, 3, 11)
_READ_ONLY, _IS_COPIED = 1, 2
_VERSION = (1, 0)
# No address has more bits, so sums of numbers below this fit in the core's integers.
_ADDRESSABLE = 1 << 57

_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_TYPES = {dtype: (_CODES[dtype.kind], 8 * dtype.itemsize) for dtype in dtypes.BY_NUMBER[1:]}
_DTYPES = {(*described, 1): dtype for dtype, described in _TYPES.items()}


def device_of(array: ArrayBase) -> tuple[int, int]:
    api, _, index = array.device.id.partition(":")
    return _DEVICE_TYPES[api], int(index or 0)


def export(
    array: ArrayBase,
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
        array, flags = baseclass.copy_as(array, number, array.dtype, "K", 0), _IS_COPIED
    _protect_pytorch(array)
    versioned = max_version is not None and max_version[0] >= _VERSION[0]
    if not array.flags.writeable:
        if not versioned:
            raise BufferError(
                "a read-only array needs DLPack 1.0, which can say so: "
                "pass max_version=(1, 0), or export a copy"
            )
        flags |= _READ_ONLY
    described = (array.shape, device_of(array), _TYPES[array.dtype], flags, versioned)
    return shim.wrap_dlpack(runtime.lend(array), *described)


def _protect_pytorch(array: ArrayBase) -> None:
    """Keep from PyTorch what it answers by aborting the process, as 2.11 does.

    It accepts ``kDLOpenCL``, and then fails an assertion. It checks for negative
    strides in a ``noexcept`` function. And it ignores the read-only flag.
    """
    if "torch" not in sys.modules or not _called_by("torch.utils.dlpack"):
        return
    if device_of(array)[0] == OPENCL:
        raise BufferError(
            f"PyTorch cannot use the memory of {array.device}: "
            "give it a host copy, with torch.from_numpy(a.numpy())"
        )
    if array.size and any(n > 1 and s < 0 for n, s in zip(array.shape, array.strides, strict=True)):
        raise BufferError("PyTorch cannot hold negative strides: give it a.copy()")
    if not array.flags.writeable:
        warn_user(
            "PyTorch has no read-only tensors, and a write to this one may end the process: "
            "give it a.copy()",
            UserWarning,
        )


def _called_by(module: str) -> bool:
    """Tell consumers apart, which the protocol cannot."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return frame is not None


def host_view(array: ArrayBase) -> HostArray:
    """View a cpu array's memory from NumPy.

    Unlike ``numpy.from_dlpack`` before NumPy 2.2, this keeps the array's own flag.
    """
    loan = runtime.lend(array)
    keeper = shim.wrap_dlpack(loan, array.shape, (CPU, 0), _TYPES[array.dtype], 0, True)
    return view_at(loan[1], array, keeper) if array.size else np.empty(array.shape, array.dtype)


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
            shared = _import(x, target, sharing)
        except BufferError:
            if not isinstance(x, np.ndarray) or sharing:
                raise
            return to_array(x, device=target or "cpu")
    if target is not None and target is not shared.device and sharing:
        raise BufferError(f"memory on {shared.device} reaches {target} only by a copy")
    return to_array(shared, device=target, copy=copy or None)


def _import(x: Any, target: Device | None, sharing: bool) -> Any:
    options: dict[str, Any] = {"max_version": _VERSION}
    if sharing:
        options["copy"] = False
    device_type = x.__dlpack_device__()[0]
    if device_type not in (*_HOST_TYPES, OPENCL):
        if target is None or sharing:
            raise BufferError(
                f"memory of DLPack device type {int(device_type)} cannot be shared: "
                "pass device= to take a copy through the host"
            )
        options["dl_device"] = (CPU, 0)
    try:
        capsule = x.__dlpack__(**options)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()

    owner, data, offset, where, described, shape, strides, flags = shim.unwrap_dlpack(capsule)
    dtype = _DTYPES.get(described)
    if dtype is None:
        raise BufferError(f"the DLPack type with (code, bits, lanes) {described} is not supported")
    if sharing and flags & _IS_COPIED:
        raise BufferError("the producer made a copy, and copy=False")
    source = _source_device(*where)
    if target is not None and target.id == source.id:
        source = target
    strides = _byte_strides(shape, strides, dtype.itemsize)
    if max(data, offset, *map(abs, strides or ())) >= _ADDRESSABLE:
        raise BufferError("the DLPack tensor is invalid: it reaches beyond any memory")
    read_only = bool(flags & _READ_ONLY)
    try:
        return baseclass.borrow(
            source._number, dtype, shape, strides, data, offset, read_only, shim.keep(owner)
        )
    except UnsupportedError:
        raise
    except ValueError as error:
        raise BufferError(f"the DLPack tensor is invalid: {error}") from None


def _byte_strides(
    shape: tuple[int, ...], strides: tuple[int, ...] | None, itemsize: int
) -> list[int] | None:
    """Convert strides, and drop those that mean nothing, where producers leave anything."""
    if strides is None or 0 in shape:
        return None
    return [0 if n == 1 else stride * itemsize for n, stride in zip(shape, strides, strict=True)]


def _source_device(device_type: int, index: int) -> Device:
    if device_type in _HOST_TYPES:
        return by_number(0)
    if device_type != OPENCL:
        raise BufferError(f"memory of DLPack device type {device_type} cannot be shared")
    try:
        return Device(f"opencl:{index}")
    except ValueError as error:
        raise BufferError(f"the buffer is of a foreign OpenCL context: {error}") from None
