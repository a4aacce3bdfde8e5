"""DLPack: sharing memory with other libraries."""

from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any

import numpy as np

from .._runtime import dtypes, shim
from .._runtime.core import baseclass, runtime
from .._runtime.device import Device, by_number
from .._runtime.errors import UnsupportedError, warn_user
from .base import ArrayBase
from .cuda import LEGACY_STREAM, UNKNOWN_STREAM, check_stream, from_interface, runs_backwards
from .transfer import HostArray, view_at

CPU, CUDA, CUDA_HOST, OPENCL, CUDA_MANAGED = 1, 2, 3, 4, 13
_DEVICE_TYPES = {"cpu": CPU, "opencl": OPENCL, "cuda": CUDA}
# Pinned CUDA and ROCm memory is the host's too.
_HOST_TYPES = (CPU, CUDA_HOST, 11)
CUDA_TYPES = (CUDA, CUDA_MANAGED)
_READ_ONLY, _IS_COPIED = 1, 2
_VERSION = (1, 0)
# No address has more bits, so sums of numbers below this fit in the core's integers.
_ADDRESSABLE = 1 << 57

_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_TYPES = {dtype: (_CODES[dtype.kind], 8 * dtype.itemsize) for dtype in dtypes.BY_NUMBER[1:]}
_DTYPES = {(*described, 1): dtype for dtype, described in _TYPES.items()}


@functools.cache
def _place_of(number: int) -> tuple[int, int]:
    api, _, index = by_number(number).id.partition(":")
    return _DEVICE_TYPES[api], int(index or 0)


def device_of(array: ArrayBase) -> tuple[int, int]:
    place = _place_of(array._device_number)
    return (CUDA_HOST, 0) if place[0] == CUDA and runtime.memory_kind(array) else place


def export(
    array: ArrayBase,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """Answer a consumer's call of ``__dlpack__``."""
    versioned = max_version is not None and max_version[0] >= _VERSION[0]
    place = _place_of(array._device_number)
    if place[0] == CUDA and dl_device is None and not copy:
        stream = LEGACY_STREAM if stream is None else check_stream(stream, UNKNOWN_STREAM)
        loan = runtime.lend_if_usual(array, stream)  # The checks below would double the time.
        if loan[0] is not None:
            return shim.wrap_dlpack(loan, array.shape, place, _TYPES[array.dtype], 0, versioned)
    own = device_of(array)
    wanted = own if dl_device is None else tuple(dl_device)
    if own[0] == CUDA_HOST and not copy and wanted in ((CPU, 0), place):
        own = wanted  # Pinned memory is the host's and the GPU's alike.
    if own[0] in (CUDA, CUDA_HOST):
        stream = LEGACY_STREAM if stream is None else check_stream(stream, UNKNOWN_STREAM)
    elif stream is not None:
        raise ValueError(f"stream must be None, not {stream!r}: the array is ready on return")
    if wanted != own and wanted != (CPU, 0):
        raise BufferError(f"an array on {array.device} cannot go to DLPack device {wanted}")
    if wanted != own and copy is not None and not copy:
        raise BufferError(f"an array on {array.device} reaches the host only by a copy")
    flags = 0
    if copy or wanted != own:
        number = array._device_number if wanted == own else 0
        kind = runtime.memory_kind(array) if wanted[0] == CUDA_HOST else 0
        array, flags = baseclass.copy_as(array, number, array.dtype, "K", kind), _IS_COPIED
    writeable = array.flags.writeable
    if not writeable:
        if not versioned:
            raise BufferError(
                "a read-only array needs DLPack 1.0, which can say so: "
                "pass max_version=(1, 0), or export a copy"
            )
        flags |= _READ_ONLY
    place = _protect_pytorch(array, (int(wanted[0]), int(wanted[1])), writeable)
    if place[0] == CUDA:
        loan = runtime.lend_on_stream(array, stream, False)
    elif array.device._is_cuda:
        loan = runtime.lend_on_stream(array, UNKNOWN_STREAM, True)
    else:
        loan = runtime.lend(array)
    return shim.wrap_dlpack(loan, array.shape, place, _TYPES[array.dtype], flags, versioned)


def _protect_pytorch(array: ArrayBase, place: tuple[int, int], writeable: bool) -> tuple[int, int]:
    """Keep from PyTorch what it answers by aborting the process, as 2.11 does.

    It accepts ``kDLOpenCL``, and then fails an assertion. It checks for negative
    strides in a ``noexcept`` function. It ignores the read-only flag. And it takes
    pinned memory only as the CPU's, so this returns the device to name.
    """
    if "torch" not in sys.modules:
        return place
    usual = writeable and place[0] in (CPU, CUDA) and min(runtime.strides(array), default=0) >= 0
    if usual or not _called_by("torch.utils.dlpack"):
        return place
    if place[0] == OPENCL:
        raise BufferError(
            f"PyTorch cannot use the memory of {array.device}: "
            "give it a host copy, with torch.from_numpy(a.numpy()), or use a cuda device"
        )
    if runs_backwards(array):
        raise BufferError("PyTorch cannot hold negative strides: give it a.copy()")
    if not writeable:
        warn_user(
            "PyTorch has no read-only tensors, and a write to this one may end the process: "
            "give it a.copy()",
            UserWarning,
        )
    return (CPU, 0) if place[0] == CUDA_HOST else place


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
    loan, strides, read_only = runtime.lend_to_host(array)
    keeper = shim.wrap_dlpack(loan, array.shape, (CPU, 0), _TYPES[array.dtype], 0, True)
    if not array.size:
        return np.empty(array.shape, array.dtype)
    return view_at(loan[1], array, keeper, strides, read_only)


def is_on_cuda(x: object) -> bool:
    """Say whether another library's array is in the memory of an NVIDIA GPU."""
    place = getattr(x, "__dlpack_device__", None)
    if place is None:
        return hasattr(x, "__cuda_array_interface__")
    try:
        return place()[0] in CUDA_TYPES
    except (BufferError, RuntimeError, TypeError, ValueError):  # on several devices, or on none
        return False


def share_cuda(x: Any) -> Any:
    """Share what is on CUDA. DLPack comes first, as PyTorch's interface names no stream."""
    if hasattr(x, "__dlpack_device__"):
        return share(x, None, True)
    return from_interface(x.__cuda_array_interface__, x)


def share(x: Any, target: Device | None, sharing: bool) -> Any:
    """Take a producer's tensor, through the host if the target needs that."""
    options: dict[str, Any] = {"max_version": _VERSION}
    if sharing:
        options["copy"] = False
    device_type, index = x.__dlpack_device__()
    shares, reason = device_type in _HOST_TYPES or device_type == OPENCL, ""
    if device_type in CUDA_TYPES and (target is None or target._is_cuda):
        try:
            Device(f"cuda:{index}")
            shares, options["stream"] = True, LEGACY_STREAM
        except ValueError as error:
            reason = f" ({error})"
    if not shares:
        if target is None or sharing:
            raise BufferError(
                f"memory of DLPack device type {int(device_type)} cannot be shared{reason}: "
                "pass device= to take a copy through the host"
            )
        options["dl_device"] = (CPU, 0)
    try:
        capsule = x.__dlpack__(**options)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__(stream=LEGACY_STREAM) if "stream" in options else x.__dlpack__()

    owner, data, offset, where, described, shape, strides, flags = shim.unwrap_dlpack(capsule)
    dtype = _DTYPES.get(described)
    if dtype is None:
        raise BufferError(f"the DLPack type with (code, bits, lanes) {described} is not supported")
    if sharing and flags & _IS_COPIED:
        raise BufferError("the producer made a copy, and copy=False")
    source = _source_device(*where)
    pinned = device_type == CUDA_HOST and sharing
    if target is not None and (target.id == source.id or (pinned and target._is_cuda)):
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
    if device_type not in (OPENCL, *CUDA_TYPES):
        raise BufferError(f"memory of DLPack device type {device_type} cannot be shared")
    try:
        return Device(f"opencl:{index}" if device_type == OPENCL else f"cuda:{index}")
    except ValueError as error:
        whose = "of a foreign OpenCL context" if device_type == OPENCL else "on no cuda device"
        raise BufferError(f"the buffer is {whose}: {error}") from None
