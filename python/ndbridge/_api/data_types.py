"""The standard's data type functions, and its inspection of the namespace."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._array import Array, coerce
from .._array.promotion import dtype_of
from .._runtime import dtypes
from .._runtime.core import ArrayLike
from .._runtime.device import Device, DeviceLike, devices, get_default_device, narrow, resolve
from .._runtime.dtypes import DType, DTypeLike, supported


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """Convert the elements. With ``copy=False``, return x if nothing would change."""
    return coerce(x).astype(dtype, copy=copy, device=device)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /) -> bool:
    """Say whether one dtype converts to another without loss."""
    target = supported(to)
    if isinstance(from_, Array) and narrow(target, from_.device) is not target:
        return False
    return bool(np.can_cast(dtype_of(from_), target))


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Say whether a dtype is of a kind, such as "integral" or "real floating"."""
    return bool(np.isdtype(dtype, kind))


class FloatInfo(NamedTuple):
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        return self.smallest_normal


class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """Return the limits of a floating-point dtype, or of a complex one's parts."""
    info = np.finfo(dtype_of(type))
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, greatest, least, smallest_normal = map(float, limits)
    return FloatInfo(info.bits, eps, greatest, least, smallest_normal, info.dtype)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """Return the limits of an integer dtype."""
    info = np.iinfo(dtype_of(type))
    return IntegerInfo(info.bits, info.max, info.min, info.dtype)


class NamespaceInfo:
    """What this implementation of the Array API standard offers."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return get_default_device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(dict.fromkeys([*devices(), get_default_device()]))

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        target = resolve(device)
        return {
            "real floating": narrow(dtypes.float64, target),
            "complex floating": narrow(dtypes.complex128, target),
            "integral": dtypes.int64,
            "indexing": dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """Return the standard's dtypes that a device has, which leaves out float16."""
        target = resolve(device)
        return {
            dtype.name: dtype
            for dtype in dtypes.BY_NUMBER[1:]
            if dtype is not dtypes.float16
            and narrow(dtype, target) is dtype
            and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> NamespaceInfo:
    """Return the namespace's devices, dtypes and capabilities."""
    return NamespaceInfo()
