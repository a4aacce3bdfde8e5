"""Numbers, text and time."""

from __future__ import annotations

import cmath
import contextlib
import datetime
import functools
import numbers
import operator
from typing import Any

import numpy as np

from ..._array import Array
from ..._runtime import dtypes
from .base import EXACT, MISFIT, NEAR, Context, Converter, Crossing, Refusal, Slot, Tag

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_SECOND = datetime.timedelta(seconds=1)

_FAMILIES: dict[str, tuple[Tag, Any, Any, str]] = {
    "b": (Tag.BOOL, bool | np.bool_, bool, "a bool"),
    "i": (Tag.INT, numbers.Integral, operator.index, "an integer"),
    "u": (Tag.UINT, numbers.Integral, operator.index, "an integer"),
    "f": (Tag.FLOAT, numbers.Real, float, "a real number"),
    "c": (Tag.COMPLEX, numbers.Complex, complex, "a number"),
}
_NATURAL = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}


def dtype_of(converter: Converter) -> Any:
    return dtypes.BY_NUMBER[converter.type["dtype"]]


class Number(Converter):
    def __init__(self, context: Context, number: int) -> None:
        super().__init__(context, number)
        self.dtype = dtype_of(self)
        self.unconverted = {"?": bool, "d": float, "D": complex}.get(self.dtype.char)

    @functools.cached_property
    def _range(self) -> range:
        return range(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max + 1)

    def slot(self) -> Slot:
        return Slot(_FAMILIES[self.dtype.kind][0])

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        _, accepted, cast, wanted = _FAMILIES[self.dtype.kind]
        if type(value) is int and cast is operator.index and value in self._range:
            return value
        if type(value) not in _NATURAL:
            value = self._unwrap(value)
        if not isinstance(value, accepted) or isinstance(value, np.timedelta64):
            wanted += " or a timedelta" * (self.type["id"] == "time.Duration")
            raise Refusal(f"takes {wanted}, not {type(value).__name__}")
        with contextlib.suppress(OverflowError):
            number = cast(value)
            if cast is operator.index:
                fits = int(number) in self._range
            else:  # a long double overflows in silence
                fits = not cmath.isinf(number) or bool(np.isinf(value))
            if fits:
                return number
        raise Refusal(f"is out of range for {self.go}", OverflowError)

    def _unwrap(self, value: Any) -> Any:
        if isinstance(value, datetime.timedelta) and self.type["id"] == "time.Duration":
            return value // datetime.timedelta(microseconds=1) * 1000 + _nanoseconds(value)
        if isinstance(value, np.ndarray) and np.ma.is_masked(value):
            raise Refusal("cannot take a masked value")
        if isinstance(value, Array | np.ndarray) and value.ndim == 0:
            return value.item() if isinstance(value, Array) else value[()]
        return value

    def _misfit(self, value: Any) -> int:
        if getattr(value, "dtype", _NATURAL.get(type(value), "")) == self.dtype:
            return EXACT
        try:
            self._convert(value, Crossing())
        except Refusal:
            return MISFIT
        # A Python number is weak, as in NumPy, and gives way to a typed one.
        return NEAR if type(value) in _NATURAL else 3 * NEAR


def _nanoseconds(value: object) -> int:
    """Return those that pandas' subclasses hold beyond the microseconds."""
    return int(getattr(value, "nanosecond", getattr(value, "nanoseconds", 0)))


class String(Converter):
    wanted, unconverted = "a str", str

    def slot(self) -> Slot:
        return Slot(Tag.TEXT)

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not isinstance(value, str):
            raise self.refuse(value)
        return value

    def _misfit(self, value: Any) -> int:
        return EXACT if isinstance(value, str) else MISFIT


class Bytes(Converter):
    wanted = "bytes"

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        try:
            return value if type(value) is bytes else bytes(memoryview(value))
        except TypeError:
            raise self.refuse(value) from None


class Time(Converter):
    wanted = "an aware datetime"

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not isinstance(value, datetime.datetime):
            raise self.refuse(value)
        offset = value.utcoffset()
        if offset is None:
            raise Refusal("cannot take a naive datetime: pass t.astimezone(), or set its tzinfo")
        seconds, rest = divmod(value - _EPOCH, _SECOND)
        zone = getattr(value.tzinfo, "key", None) or value.tzname() or ""
        return [seconds, rest.microseconds * 1000 + _nanoseconds(value), offset // _SECOND, zone]


def make_datetime(parts: tuple[int, int, int]) -> datetime.datetime:
    seconds, nanoseconds, offset = parts
    local = _EPOCH + datetime.timedelta(0, seconds + offset, nanoseconds // 1000)
    return local.replace(tzinfo=datetime.timezone(offset * _SECOND))
