"""Turns any argument into what the shim takes for a Go type, or says why it cannot."""

from __future__ import annotations

import cmath
import contextlib
import numbers
import operator
from typing import Any, NamedTuple

import numpy as np

from .._api.creation import asarray, from_dlpack
from .._array import Array
from .._array.dlpack import _TYPES
from .._runtime import dtypes

# As enum nd_form in pyext/crossing/crossing.h.
_NUMBER, _STRING, _SLICE, _ARRAY = range(4)

_SCALARS: dict[str, tuple[Any, Any, str]] = {
    "b": (bool | np.bool_, bool, "a bool"),
    "i": (numbers.Integral, operator.index, "an integer"),
    "u": (numbers.Integral, operator.index, "an integer"),
    "f": (numbers.Real, float, "a real number"),
    "c": (numbers.Complex, complex, "a number"),
}


class Slot(NamedTuple):
    """How a parameter or a result crosses."""

    form: int
    dtype_number: int
    go_type: str

    @classmethod
    def read(cls, described: dict[str, Any]) -> Slot:
        return cls(described["form"], described["dtype"], described["type"])

    @property
    def dtype(self) -> Any:
        return dtypes.BY_NUMBER[self.dtype_number]

    def packed(self) -> bytes:
        """Return the shim's struct of the same name."""
        code, bits = _TYPES[self.dtype] if self.dtype_number else (0, 0)
        return bytes((self.form, self.dtype_number, code, bits // 8))

    def convert(self, value: Any, name: str) -> Any:
        def refusal(reason: str) -> TypeError:
            return TypeError(f"{name} ({self.go_type}) {reason}")

        if self.form in (_SLICE, _ARRAY):
            if value is None:
                return None
            try:
                return self._convert_array(value)
            except (TypeError, ValueError, BufferError) as error:
                raise refusal(f"cannot take this {type(value).__name__}: {error}") from None
        if self.form == _STRING:
            if not isinstance(value, str):
                raise refusal(f"takes a str, not {type(value).__name__}")
            return value
        if np.ma.is_masked(value):
            raise refusal("cannot take a masked value")
        if isinstance(value, Array | np.ndarray) and value.ndim == 0:
            value = value.item() if isinstance(value, Array) else value[()]
        accepted, cast, wanted = _SCALARS[self.dtype.kind]
        if not isinstance(value, accepted) or isinstance(value, np.timedelta64):
            raise refusal(f"takes {wanted}, not {type(value).__name__}")
        with contextlib.suppress(OverflowError):
            number = cast(value)
            if cast is operator.index:
                fits = np.iinfo(self.dtype).min <= number <= np.iinfo(self.dtype).max
            else:  # a long double overflows in silence
                fits = not cmath.isinf(number) or bool(np.isinf(value))
            if fits:
                return number
        raise OverflowError(f"{name} is out of range for {self.go_type}")

    def _convert_array(self, value: Any) -> Array:
        array = value if isinstance(value, Array) else self._share(value)
        if self.form == _SLICE:
            if array.device.id != "cpu":
                raise TypeError(
                    f"it is on {array.device}, and a slice is host memory: "
                    'pass x.to_device("cpu"), or take a *bridge.Array in Go'
                )
            if array.dtype != self.dtype:
                raise TypeError(f'it holds {array.dtype}: pass x.astype("{self.dtype}")')
            if not array.flags.c_contiguous:
                raise TypeError("it is not C-contiguous: pass x.copy(), or np.ascontiguousarray(x)")
        # An array that was lost in a fork says so here.
        _ = array.flags.writeable
        return array

    def _share(self, value: Any) -> Array:
        """Never copies, which would lose the function's writes."""
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError("Go would not see the mask: pass x.filled()")
        if isinstance(value, np.generic):  # whose buffer may be raw bytes
            raise TypeError("it is a scalar: pass np.array(x)")
        if not isinstance(value, np.ndarray):
            if hasattr(value, "__dlpack__"):
                return from_dlpack(value, copy=False)
            try:
                value = np.asarray(memoryview(value))
            except TypeError:
                raise TypeError("it is not an array: pass np.array(x)") from None
        native = self.dtype if self.form == _SLICE else value.dtype.newbyteorder("=")
        if not value.dtype.isnative:
            raise TypeError(f'it is not in native byte order: pass x.astype("{native}")')
        if value.dtype != native:
            raise TypeError(f'it holds {value.dtype}: pass x.astype("{native}")')
        if not value.flags.aligned:
            raise TypeError("it is not aligned: pass x.copy()")
        return asarray(np.asarray(value), device="cpu", copy=False)
