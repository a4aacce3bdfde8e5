"""What all converters share.

A converter gives None, a number, text, bytes, a Go object, an array, a callback, or a list of
such. A pair is either the number of a type and a value, or an array and its dtype as a slice.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

from ..._runtime import shim
from .._description import Type
from .._errors import GoError

# How badly a value fits, by which an instance of a generic function is chosen.
EXACT, NEAR, BOXED, MISFIT = 0, 1, 5, 1000


class Tag(enum.IntEnum):
    """Those of enum nd_item_tag in pyext/crossing/crossing.h that a parameter may take directly."""

    NONE, BOOL, INT, UINT, FLOAT, COMPLEX, TEXT = range(7)
    SLICE, ARRAY, OBJECT = range(8, 11)


class Slot(NamedTuple):
    """What a parameter takes with no help from Python, as the shim's struct of this name."""

    tag: Tag
    dtype: int = 0
    read_only: bool = False
    nilable: bool = False
    takes_bytes: bool = False


class Context(Protocol):
    """The library that a converter belongs to."""

    types: list[Type]
    numbers: dict[str, int]  # of the types, by id

    def converter(self, number: int) -> Converter: ...


class Refusal(Exception):
    """Why a value does not fit. The text reads on from the value's name."""

    def __init__(self, text: str, kind: type[Exception] = TypeError) -> None:
        self.text, self.kind, self.place = text, kind, ""

    def within(self, key: object) -> Refusal:
        self.place = f"[{key!r:.60}]{self.place}"
        return self

    def error(self, name: str, go_type: str) -> Exception:
        if self.kind is OverflowError:
            return OverflowError(f"{name}{self.place} {self.text}")
        place = f"at {self.place} " if self.place else ""
        return self.kind(f"{name} ({go_type}) {place}{self.text}")


class Crossing:
    """The arguments of one call, as far as they concern each other."""

    def __init__(self) -> None:
        self.argument = ""
        self.values = 0  # in the argument's containers, so far
        self.lends_writable = False
        # For each private copy: the argument, how to snapshot it, and how to tell that it changed.
        self._guards: list[tuple[str, Any, Any, Callable[[Any, Any], bool], str]] = []

    def guard(self, original: Any, copy: Any, same: Callable[[Any, Any], bool], cure: str) -> None:
        """Note a private copy that stands in for memory which Go may not write."""
        self._guards.append((self.argument, original, copy, same, cure))

    def call(self, name: str, function: shim.GuestFunction, values: list[Any]) -> Any:
        guards = self._guards
        # A write to another argument may show in an original, and is no fault.
        before = [g[2].copy() if self.lends_writable else g[1] for g in guards]
        result = shim.call_guest(function, values)
        for original, (argument, _, copy, same, cure) in zip(before, guards, strict=True):
            if not same(original, copy):
                raise ValueError(f"{name} changed argument {argument}, which is read-only. {cure}")
        return result


class Converter:
    """By itself, the converter of a type that takes only Go objects."""

    nilable: ClassVar[bool] = False
    wanted = "a Go object"
    # A Python type whose every value can cross as it is.
    unconverted: type | None = None

    def __init__(self, context: Context, number: int) -> None:
        self.context, self.number, self.type = context, number, context.types[number]
        self.go = self.type["go"]

    @property
    def elem(self) -> Converter:
        return self.context.converter(self.type["elem"])

    def slot(self) -> Slot:
        return Slot(Tag.OBJECT, nilable=self.nilable)

    def convert(self, value: Any, crossing: Crossing) -> Any:
        if type(value) is self.unconverted or (value is None and self.nilable):
            return value
        if isinstance(value, GoError):
            value = self._object_in(value)
        if isinstance(value, shim.GuestObject):
            return self._convert_object(value, crossing)
        return self._convert(value, crossing)

    def _object_in(self, error: GoError) -> Any:
        """Give the Go object behind an exception, or else the exception."""
        own = self.type["elem"] if self.type["kind"] == "reference" else self.number
        found = getattr(error, "_go_parts", {}).get(own, error._go_error)
        return error if found is None else found

    def _convert_object(self, value: Any, crossing: Crossing) -> Any:
        """Go checks the type."""
        if value._library is not self.context:
            raise Refusal(
                f"cannot take a {value._type['go']} of another library: load the packages "
                "together, as nd.go.load([first, second]), or after an edit make the object again"
            )
        return value

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        raise self.refuse(value)

    def refuse(self, value: object) -> Refusal:
        return Refusal(f"takes {self.wanted}, not {type(value).__name__}")

    def misfit(self, value: Any) -> int:
        if isinstance(value, shim.GuestObject):
            held = getattr(value, "_type")["id"]  # noqa: B009
            return EXACT if held == self.type["id"].removeprefix("*") else MISFIT
        return EXACT if value is None else self._misfit(value)

    def _misfit(self, value: Any) -> int:
        return NEAR

    def worst_misfit(self, values: Any) -> int:
        """Judge a collection by one value of each type in it."""
        return max(map(self.misfit, {type(v): v for v in values}.values()), default=EXACT)
