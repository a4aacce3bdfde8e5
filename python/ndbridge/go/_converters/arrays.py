"""Slices of numbers, and *bridge.Array."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from ..._api.creation import asarray, from_dlpack
from ..._array import Array, baseclass
from ..._runtime import shim
from ..._runtime.core import runtime
from .base import EXACT, MISFIT, NEAR, Converter, Crossing, Refusal, Slot, Tag
from .scalars import dtype_of

_READ_ONLY = 1 << 8  # as in pyext/crossing/crossing.h
_INTACT = "The array itself is intact: pass a writeable copy"
# The Python numbers that NumPy turns into each kind of dtype with no loss but rounding.
_LITERALS: dict[str, set[type]] = {
    "b": {bool},
    "i": {int},
    "u": {int},
    "f": {int, float},
    "c": {int, float, complex},
}


def same_bits(a: Any, b: Any) -> bool:
    if isinstance(a, Array):
        return bool(runtime.same_bits(a, b))
    if a.nbytes < 4096:
        return bool(a.tobytes() == b.tobytes())
    words = f"u{min(a.itemsize, 8)}"
    return np.array_equal(a.reshape(-1).view(words), b.reshape(-1).view(words))


def _protect(array: Any, crossing: Crossing, cure: str | None = None) -> Any:
    """Give a private copy of memory that is read-only, or that is not the caller's own."""
    if cure is None and array.flags.writeable:
        crossing.lends_writable = True
        return array
    copy = baseclass.copy(array, "K") if isinstance(array, Array) else array.copy()
    crossing.guard(array, copy, same_bits, cure or _INTACT)
    return copy


def _share(value: Any) -> Any:
    """Return an Array or an ndarray over the same memory, or None if the value offers none."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("Go would not see the mask: pass x.filled()")
    if isinstance(value, np.generic):  # whose buffer may be raw bytes
        raise TypeError("it is a scalar: pass np.array(x)")
    if isinstance(value, Array):
        _ = value.flags.writeable  # one that was lost in a fork says so here
        return value
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return from_dlpack(value, copy=False)
    if hasattr(value, "__cuda_array_interface__"):
        return asarray(value, copy=False)
    with contextlib.suppress(TypeError):
        return np.asarray(memoryview(value))
    return None


def _check_memory(array: Any, dtype: Any) -> None:
    if not array.dtype.isnative:
        raise TypeError(f'it is not in native byte order: pass x.astype("{dtype}")')
    if array.dtype != dtype:
        raise TypeError(f'it holds {array.dtype}: pass x.astype("{dtype}")')
    if not (isinstance(array, Array) or array.flags.aligned):
        raise TypeError("it is not aligned: pass x.copy()")


def _refusal(value: object, error: Exception) -> Refusal:
    return Refusal(f"cannot take this {type(value).__name__}: {error}")


class Slice(Converter):
    nilable = True

    def slot(self) -> Slot:
        takes_bytes = dtype_of(self) == np.uint8 and not self.type.get("abi1")
        read_only = self.type.get("read_only", False)
        return Slot(Tag.SLICE, self.type["dtype"], read_only, True, takes_bytes)

    def _convert_object(self, value: Any, crossing: Crossing) -> Any:
        if value._type["kind"] != "slice" and hasattr(value, "__array__"):
            return self._convert(value, crossing)
        return super()._convert_object(value, crossing)

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        return self.pair(self.memory(value, crossing))

    def pair(self, memory: Any) -> tuple[Any, int]:
        return memory, self.type["dtype"] | _READ_ONLY * self.type.get("read_only", 0)

    def memory(self, value: Any, crossing: Crossing) -> Any:
        """Return C-contiguous host memory that Go may use as the slice's type allows."""
        try:
            array, cure = _share(value), None
            if array is None:
                array = self._collect(value, crossing)
                cure = f"Go was given a copy of the {type(value).__name__}: pass np.array(x)"
            if self.type.get("read_only"):
                return array if self._fits(array) else self._cast(np.asarray(array))
            self._check(array)
        except (TypeError, ValueError, BufferError) as error:
            raise _refusal(value, error) from None
        return _protect(array, crossing, cure)

    def _check(self, array: Any) -> None:
        if isinstance(array, Array) and array.device.id != "cpu":
            raise TypeError(
                f"it is on {array.device}, and a slice is host memory: "
                'pass x.to_device("cpu"), or take a *bridge.Array in Go'
            )
        _check_memory(array, dtype_of(self))
        if not array.flags.c_contiguous:
            raise TypeError("it is not C-contiguous: pass x.copy(), or np.ascontiguousarray(x)")

    def _fits(self, array: Any) -> bool:
        try:
            self._check(array)
        except TypeError:
            return False
        return True

    def _cast(self, array: Any) -> Any:
        dtype = dtype_of(self)
        if not np.can_cast(array.dtype, dtype):
            raise TypeError(f'it holds {array.dtype}: pass x.astype("{dtype}")')
        return np.require(array, dtype, ["C", "A"])

    def _collect(self, value: Any, crossing: Crossing) -> Any:
        """Make an array of what has no memory to lend."""
        dtype = dtype_of(self)
        if isinstance(value, list | tuple):
            if set(map(type, value)) <= _LITERALS[dtype.kind]:
                with (
                    contextlib.suppress(OverflowError, FloatingPointError),
                    np.errstate(over="raise"),
                ):
                    return np.array(value, dtype)
            array = np.array(value, object)
        elif hasattr(value, "__array__"):
            array = np.asarray(value)
        elif isinstance(value, str) and dtype == np.uint8:
            raise TypeError("it is text: pass x.encode()")
        else:
            raise TypeError("it is not an array or a list: pass np.array(x)")
        if array.dtype != object:
            return self._cast(array)
        numbers = [self.elem.convert(number, crossing) for number in array.ravel()]
        try:
            with np.errstate(over="raise"):
                return np.array(numbers, dtype).reshape(array.shape)
        except FloatingPointError:
            raise Refusal(f"is out of range for {self.elem.go}", OverflowError) from None

    def _misfit(self, value: Any) -> int:
        if isinstance(value, list | tuple):
            return self.elem.worst_misfit(value)
        with contextlib.suppress(TypeError, ValueError, BufferError):
            array = value if isinstance(value, Array | np.ndarray) else _share(value)
            dtype = (np.asarray(value) if array is None else array).dtype
            if dtype.newbyteorder("=") == dtype_of(self):
                return EXACT
            if self.type.get("read_only") and np.can_cast(dtype, dtype_of(self)):
                return 3 * NEAR
        return 10 * MISFIT  # so that an array decides, and a number that does not fit is named


class AnyArray(Converter):
    nilable = True

    def slot(self) -> Slot:
        return Slot(Tag.ARRAY, nilable=not self.type.get("abi1"))

    def convert(self, value: Any, crossing: Crossing) -> Any:
        if value is None:
            if self.type.get("abi1"):
                raise Refusal("cannot take None in a library this old: rebuild it")
            return None
        if isinstance(value, shim.GuestObject):
            raise Refusal(f"cannot take this {type(value).__name__}: pass nd.asarray(x)")
        try:
            array = _share(value)
            if array is None:
                raise TypeError("it is not an array: pass np.array(x)")
            if not isinstance(array, Array):  # never copied, which would lose the function's writes
                _check_memory(array, array.dtype.newbyteorder("="))
                array = asarray(array, device="cpu", copy=False)
        except (TypeError, ValueError, BufferError) as error:
            raise _refusal(value, error) from None
        return _protect(array, crossing)
