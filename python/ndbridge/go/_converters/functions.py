"""Python's callables and iterables as Go's functions and iterators."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..._runtime import shim
from .._errors import GoError
from .arrays import Slice
from .base import EXACT, MISFIT, NEAR, Converter, Crossing, Refusal, Slot, Tag
from .limits import check_size
from .scalars import dtype_of


class _Zeros(Exception):
    """Makes a callback return zero values."""


class Func(Converter):
    nilable = True
    wanted = "a callable"

    @functools.cached_property
    def _parameters(self) -> list[Converter]:
        return [self.context.converter(n) for n in self.type["call"].get("parameters", ())]

    @functools.cached_property
    def _results(self) -> list[Converter]:
        return [self.context.converter(n) for n in self.type["call"].get("results", ())]

    def _convert_object(self, value: Any, crossing: Crossing) -> Any:
        if callable(value) and value._library is not self.context:
            return self._convert(value, crossing)
        return super()._convert_object(value, crossing)

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not callable(value):
            raise self.refuse(value)
        if isinstance(value, shim.GuestFunction) and value._binding.has_type(self):
            return value._binding.described["number"]  # which Go calls with no detour
        return functools.partial(self._call_back if self._has_slices else self._reply, value)

    @functools.cached_property
    def _has_slices(self) -> bool:
        variadic = self.type["call"].get("variadic", False)
        return variadic or any(isinstance(parameter, Slice) for parameter in self._parameters)

    def _call_back(self, function: Callable[..., Any], *sent: Any) -> list[Any]:
        """Reply as callback.visit in pyext/goload expects."""
        arguments, slices = list(sent), []
        for i, parameter in enumerate(self._parameters):
            if isinstance(parameter, Slice):
                if sent[i] is not None:  # a copy, so that the callable may keep it
                    writable = not parameter.type.get("read_only")
                    memory = bytearray(sent[i]) if writable else sent[i]
                    arguments[i] = np.frombuffer(memory, dtype_of(parameter))
                    slices.append((sent[i], memory))
                else:
                    slices.append((None, None))
        if self.type["call"].get("variadic"):
            rest = arguments.pop()
            arguments += () if rest is None else rest.tolist() if hasattr(rest, "dtype") else rest
        reply = self._reply(function, *arguments)
        return reply + [None if new == old else bytes(new) for old, new in slices]

    def _reply(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        results, fails = self._results, self.type["call"].get("fails")
        try:
            returned = function(*arguments)
        except _Zeros:
            return [[], None]
        except GoError as error:
            # Raising such as io.EOF is how a callback speaks to Go, and is no failure.
            if not (fails and error._go_error is None and hasattr(error, "_sentinel")):
                raise
            return [[], self._error(error)]
        if returned is None and not results:
            return [[], None]
        if len(results) == 1 and type(returned) is results[0].unconverted:
            return [[returned], None]
        if not results:
            given = isinstance(returned, BaseException) or hasattr(returned, "_sentinel")
            return [[], self._error(returned) if fails and given else None]
        if len(results) == 1:
            returned = (returned,)
        elif not isinstance(returned, tuple | list) or len(returned) != len(results):
            raise TypeError(f"a callback of type {self.go} must return {len(results)} values")
        converted = []
        for result, value in zip(results, returned, strict=True):
            try:
                check_size(value)
                converted.append(result.convert(value, Crossing()))
            except Refusal as refusal:
                raise refusal.error("the result of a callback", result.go) from None
        return [converted, None]

    def _error(self, error: object) -> Any:
        return self.context.converter(self.context.numbers["error"]).convert(error, Crossing())

    def _misfit(self, value: Any) -> int:
        """Prefer to leave open what the callable returns."""
        if not callable(value):
            return MISFIT
        return NEAR * any(result.type["id"] != "any" for result in self._results)


class Iterator(Func):
    wanted = "an iterable"

    def _convert_object(self, value: Any, crossing: Crossing) -> Any:
        if isinstance(value, Iterable):
            return self._convert(value, crossing)
        return super()._convert_object(value, crossing)

    def slot(self) -> Slot:
        return Slot(Tag.NONE, nilable=True)

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if not isinstance(value, Iterable):
            return super()._convert(value, crossing)
        width = len(self.type["yields"])
        steps = value.items() if width == 2 and hasattr(value, "items") else value

        def start() -> Callable[[], tuple[Any, ...]]:
            iterator = iter(steps)

            def step() -> tuple[Any, ...]:
                for item in iterator:
                    return (True, item) if width == 1 else (True, *item)
                raise _Zeros

            return step

        return [self.context.converter(self.type["source"]).convert(start, crossing)]

    def _misfit(self, value: Any) -> int:
        yields = [self.context.converter(n) for n in self.type["yields"]]
        if hasattr(value, "_yields"):  # Go's own
            return EXACT if value._yields == [y.type["id"] for y in yields] else MISFIT
        if isinstance(value, dict) and len(yields) == 2:
            return yields[0].worst_misfit(value) + yields[1].worst_misfit(value.values())
        if isinstance(value, list | tuple | set | range | np.ndarray) and len(yields) == 1:
            return yields[0].worst_misfit(value[:1] if isinstance(value, range) else value)
        return sum(NEAR * (y.type["id"] != "any") for y in yields)


class Channel(Converter):
    nilable = True
    wanted = "a channel that Go has made"
