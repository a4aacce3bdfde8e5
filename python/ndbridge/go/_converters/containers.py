"""Slices, arrays, maps and structs, which are copied, and pointers."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ..._array import Array
from ..._runtime import shim
from .arrays import Slice, same_bits
from .base import BOXED, EXACT, MISFIT, Converter, Crossing, Refusal, Slot, Tag
from .limits import check_count, counted
from .scalars import dtype_of


def convert_each(converter: Converter, values: Iterable[Any], crossing: Crossing) -> list[Any]:
    converted: list[Any] = []
    try:
        for value in values:
            converted.append(converter.convert(value, crossing))
    except Refusal as refusal:
        raise refusal.within(len(converted)) from None
    return converted


def _is_table(value: object) -> bool:
    """Recognize such as a DataFrame, whose iterator gives no rows."""
    lendable = hasattr(value, "__dlpack__")
    return hasattr(value, "__array__") and not lendable and getattr(value, "ndim", 0) == 2


class List(Converter):
    nilable = True
    wanted = "a list"

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        elem = self.elem
        if isinstance(elem, Slice) and _is_table(value):
            return [elem.pair(row) for row in elem.memory(value, crossing)]
        if isinstance(value, Array | np.ndarray):
            if value.ndim == 0 or (isinstance(elem, Slice) and value.ndim != 2):
                axes = "an array of two axes" if isinstance(elem, Slice) else "an array with axes"
                raise Refusal(f"takes a list or {axes}, and this array has shape {value.shape}")
        elif isinstance(value, str | Mapping) or not isinstance(value, Collection):
            raise self.refuse(value)
        if isinstance(elem, Slice) and isinstance(value, Array | np.ndarray):
            check_count(len(value))
            return self._rows(elem, value, crossing)
        return convert_each(elem, counted(value, crossing), crossing)

    def _rows(self, elem: Slice, matrix: Any, crossing: Crossing) -> list[Any]:
        if not matrix.flags.c_contiguous and len(matrix) and matrix[0].flags.c_contiguous:
            return convert_each(elem, matrix, crossing)
        memory = elem.memory(matrix, crossing)
        # NumPy's views are far cheaper than our own.
        rows = np.from_dlpack(memory) if isinstance(memory, Array) else memory
        return [elem.pair(row) for row in rows]

    def _misfit(self, value: Any) -> int:
        if isinstance(value, Array | np.ndarray) and value.ndim:
            if self.elem.type["kind"] in ("slice", "list", "tuple"):
                return self.elem.worst_misfit(value[:1])
            return 10 * BOXED + self.elem.worst_misfit(value[:1])
        return self.elem.worst_misfit(value) if isinstance(value, list | tuple | set) else MISFIT


class Tuple(List):
    nilable = False
    wanted = "a tuple"

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        length = self.type.get("length", 0)
        is_sized = isinstance(value, Collection) and getattr(value, "ndim", 1) > 0
        if is_sized and not isinstance(value, str | Mapping) and len(value) != length:
            raise Refusal(f"takes {length} values, not {len(value)}")
        return super()._convert(value, crossing)


class Map(Converter):
    nilable = True
    wanted = "a dict"

    @property
    def key(self) -> Converter:
        return self.context.converter(self.type["key"])

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not isinstance(value, Mapping):
            raise self.refuse(value)
        keys, elems = self.key, self.elem
        converted: list[Any] = []
        for key, item in counted(value.items(), crossing):
            try:
                converted += keys.convert(key, crossing), elems.convert(item, crossing)
            except Refusal as refusal:
                raise refusal.within(key) from None
        return converted

    def _misfit(self, value: Any) -> int:
        if not isinstance(value, Mapping):
            return MISFIT
        return self.key.worst_misfit(value) + self.elem.worst_misfit(value.values())


class Struct(Converter):
    @functools.cached_property
    def _fields(self) -> dict[str, int]:
        return {field["name"]: field["type"] for field in self.type.get("fields", ())}

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not isinstance(value, Mapping):
            own = f"a {self.go} or " if "name" in self.type else ""
            raise Refusal(f"takes {own}a dict of its fields, not {type(value).__name__}")
        converted: list[Any] = []
        for name, item in value.items():
            if name not in self._fields:
                fields = ", ".join(self._fields) or "none"
                raise Refusal(f"has no field {name!r:.60}: the exported ones are {fields}")
            try:
                field = self.context.converter(self._fields[name])
                converted += name, field.convert(item, crossing)
            except Refusal as refusal:
                raise refusal.within(name) from None
        return converted


class Reference(Converter):
    nilable = True

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        return self.elem.convert(value, crossing)


class Pointer(Converter):
    """An optional value. Go can write a number back into an array of one element."""

    nilable = True

    def _convert_object(self, value: shim.GuestObject, crossing: Crossing) -> Any:
        return [super()._convert_object(value, crossing)]

    def slot(self) -> Slot:
        return Slot(Tag.NONE, nilable=True)

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if "source" not in self.type:
            return [self.elem.convert(value, crossing)]
        if isinstance(value, Array | np.ndarray) and value.ndim:
            if value.size != 1:
                raise Refusal(f"takes a number or an array of one, not of {value.size}")
            return self.context.converter(self.type["source"]).convert(value, crossing)
        original = np.array([self.elem.convert(value, crossing)], dtype_of(self))
        copy = original.copy()
        crossing.guard(original, copy, same_bits, "To see the change, pass np.array([x])")
        return copy, self.type["dtype"]

    def _misfit(self, value: Any) -> int:
        return self.elem.misfit(value) if value is not None else EXACT
