"""Version 3 of ``__cuda_array_interface__``, and CUDA's streams."""

from __future__ import annotations

import operator
import re
import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime import shim
from .._runtime.core import baseclass, runtime
from .._runtime.device import Device
from .._runtime.dtypes import SUPPORTED, DType
from .base import ArrayBase

LEGACY_STREAM, UNKNOWN_STREAM = 1, -1
_PER_THREAD_STREAM = 2
# Any other stream is an address, which lies between these.
_LOWEST, _HIGHEST = 1 << 12, 1 << 57
_MOST_DIMENSIONS = 64

# Consumers keep the array and never say when they are done, so a loan lasts as long
# as its array. Each is filed under the array's id and the address that was given out.
_loans: dict[tuple[int, int], object] = {}


def check_stream(stream: Any, *also: int) -> int:
    """Refuse what cannot be a stream. The driver would follow any number as a pointer."""
    if type(stream) is not int and not isinstance(stream, np.integer):
        raise TypeError(f"a stream is an int or None, not {type(stream).__name__}")
    if stream in (LEGACY_STREAM, _PER_THREAD_STREAM, *also) or _LOWEST <= stream < _HIGHEST:
        return int(stream)
    raise ValueError(
        f"{stream} is no CUDA stream: pass 1 for the legacy default stream, "
        "2 for the per-thread one, or a stream's address"
    )


def runs_backwards(array: ArrayBase) -> bool:
    """Say whether a negative stride is ever stepped along."""
    steps = zip(array.shape, array.strides, strict=True)
    return array.size > 0 and any(n > 1 and stride < 0 for n, stride in steps)


def interface_of(array: ArrayBase) -> dict[str, Any]:
    """Describe an array whose work has finished, as all later work on it will have."""
    if not array.device._is_cuda:
        raise AttributeError(f"an array on {array.device} has no __cuda_array_interface__")
    if "torch" in sys.modules and runs_backwards(array):  # Its reader is in C, and cannot be told.
        raise BufferError(
            "PyTorch ends the process if an interface has negative strides, so while it is "
            "imported there is none: pass a.copy(), or use from_dlpack"
        )
    loan = runtime.lend_on_stream(array, UNKNOWN_STREAM, True)
    # A capsule that nobody takes ends its loan when it is dropped.
    keeper = shim.wrap_dlpack(loan, array.shape, (0, 0), (0, 0), 0, True)
    key = (id(array), loan[1])
    if _loans.setdefault(key, keeper) is keeper:
        weakref.finalize(array, _loans.pop, key).atexit = False
    flags = array.flags
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "strides": None if flags.c_contiguous else array.strides,
        "data": (loan[1], not flags.writeable),
        "stream": None,
    }


class Described(NamedTuple):
    """What an interface says."""

    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    address: int
    read_only: bool
    stream: int | None


def _per_dimension(field: str, values: object) -> tuple[int, ...]:
    if not isinstance(values, Sequence | np.ndarray) or isinstance(values, str | bytes):
        raise TypeError(f"its {field} is a {type(values).__name__}, and not a tuple")
    if len(values[: _MOST_DIMENSIONS + 1]) > _MOST_DIMENSIONS:
        raise ValueError(f"its {field} is beyond the limit of {_MOST_DIMENSIONS} dimensions")
    return tuple(map(operator.index, values))


def _dtype_of(typestr: str) -> DType:
    # NumPy would also take None for float64, and evaluate parts of a longer text.
    dtype = np.dtype(typestr) if re.fullmatch(r"[<>|=]?[biufc]\d+", typestr) else None
    if dtype is None or dtype not in SUPPORTED or not dtype.isnative:
        raise ValueError(f"its type {typestr} is not supported")
    return SUPPORTED[dtype]


def parse(interface: Mapping[str, Any]) -> Described:
    """Read an interface of any version up to 3, or raise BufferError."""
    try:
        if operator.index(interface["version"]) > 3:
            raise ValueError(f"its version is {interface['version']}, and the newest known is 3")
        if interface.get("mask") is not None:
            raise ValueError("it has a mask, which would be lost")
        dtype, shape = _dtype_of(interface["typestr"]), _per_dimension("shape", interface["shape"])
        strides, stream = interface.get("strides"), interface.get("stream")
        if strides is not None:
            strides = _per_dimension("strides", strides)
            if len(strides) != len(shape):
                raise ValueError(f"it has {len(strides)} strides for {len(shape)} dimensions")
        address, read_only = interface["data"]
        read_only = bool(read_only)
        address = 0 if 0 in shape else operator.index(address)  # CuPy has given None
        if (
            min(address, *shape, 0) < 0
            or max(address, *shape, *map(abs, strides or ()), 0) >= _HIGHEST
        ):
            raise ValueError("it reaches beyond any memory")
        stream = None if stream is None else check_stream(stream)
    except KeyError as error:
        raise BufferError(f"the __cuda_array_interface__ lacks {error}") from None
    except (IndexError, TypeError, ValueError) as error:
        raise BufferError(f"the __cuda_array_interface__ cannot be used: {error}") from None
    return Described(dtype, shape, strides, address, read_only, stream)


def from_interface(interface: Mapping[str, Any], owner: object) -> Any:
    """Make an array over the memory that an interface describes, and keep its owner."""
    dtype, shape, strides, address, read_only, stream = parse(interface)
    device = Device("cuda")
    if 0 not in shape:
        device = Device(f"cuda:{runtime.cuda_holder(address)}")
    if stream is not None:
        runtime.follow_stream(device._number, stream)
    return baseclass.borrow(
        device._number, dtype, shape, strides, address, 0, read_only, shim.keep(owner)
    )
