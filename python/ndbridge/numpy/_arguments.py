"""Checks a call against its implementation, before that runs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import Array
from .._array.operands import is_foreign
from .._runtime.errors import HostOnlyError
from ._table import Implementation, require

NO_VALUE = getattr(np, "_NoValue")  # noqa: B009 (the stubs lack it)
_PYTHON_KINDS = ((bool, "b"), (int, "i"), (float, "f"), (complex, "c"))


def has_kind(x: object, kinds: str) -> bool:
    """Say whether a number, an array or a list holds numbers of one of NumPy's kinds."""
    if isinstance(x, list | tuple | range):
        return all(has_kind(item, kinds) for item in x)
    if isinstance(x, Array | np.ndarray | np.generic):
        return x.dtype.kind in kinds
    return next((kind in kinds for cls, kind in _PYTHON_KINDS if isinstance(x, cls)), False)


def is_scalar(x: Any, kinds: str) -> bool:
    return not isinstance(x, list | tuple | range) and has_kind(x, kinds) and np.ndim(x) == 0


def is_number(x: object) -> bool:
    return isinstance(x, int | float | complex | np.generic)


def belongs_elsewhere(x: object) -> bool:
    """Say whether x is another library's array, which NumPy would give back in its own class."""
    return _is_other_library(type(x))  # type: ignore[arg-type]


@functools.lru_cache(256)
def _is_other_library(cls: type) -> bool:
    if issubclass(cls, np.ndarray):
        return cls not in (np.ndarray, np.memmap) and not hasattr(cls, "_to_device_array")
    return is_foreign(cls, "__array_function__") or is_foreign(cls, "__array_ufunc__")


def _is_integer(x: object) -> bool:
    return type(x) is int or is_scalar(x, "iu")


def _are_integers(x: object) -> bool:
    if isinstance(x, tuple | list | range):
        return all(map(_is_integer, x))
    return x is None or (has_kind(x, "iu") and getattr(x, "ndim", 0) <= 1)


# NumPy's functions differ in what else they take for these parameters: a float or True for an
# integer, a tuple for out=. Each knows its own rule, so such calls go to the host.
_USUAL_FORMS: dict[str, Callable[[Any], bool]] = {
    name: is_usual
    for names, is_usual in {
        "axis1 axis2 axisa axisb axisc decimals k minlength n ndmin offset": _is_integer,
        "axis destination repetitions shape shift source window_shape": _are_integers,
        "copy": lambda x: x is None or isinstance(x, int | np.bool_),
        "correction ddof": lambda x: x is None or is_scalar(x, "biuf"),
        "initial": lambda x: x is None or is_scalar(x, "biufc"),
        "keepdims": lambda x: x is not NO_VALUE,
        "ord": lambda x: x is None or isinstance(x, str) or is_scalar(x, "biuf"),
        "out": lambda x: x is None or isinstance(x, Array | np.ndarray),
    }.items()
    for name in names.split()
}


def run(implementation: Implementation, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Call an implementation, or raise HostOnlyError if it does not take these arguments."""
    for place, name in _checked(implementation, len(args), tuple(options)):
        value = args[place] if isinstance(place, int) else options[place]
        require(_USUAL_FORMS[name](value), f"this form of {name}=")
        if name == "axis" and (isinstance(value, range) or getattr(value, "ndim", 0) > 0):
            axes = tuple(map(int, value))
            if isinstance(place, int):
                args = (*args[:place], axes, *args[place + 1 :])
            else:
                options = {**options, place: axes}
    return implementation(*args, **options)


@functools.cache
def _checked(
    implementation: Implementation, positional: int, keywords: tuple[str, ...]
) -> list[tuple[int | str, str]]:
    """List the position or keyword, and the name, of each argument whose form matters."""
    signature = inspect.signature(implementation)
    try:
        bound = signature.bind(*range(positional), **{name: name for name in keywords})
    except TypeError as mismatch:
        raise HostOnlyError(f"on the device: {mismatch}") from None
    return [(place, name) for name, place in bound.arguments.items() if name in _USUAL_FORMS]


def arranged(
    function: Any, args: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Pass required arguments by position, since the standard names them otherwise."""
    keywords = {name: value for name, value in options.items() if value is not NO_VALUE}
    for name in _required(function)[len(args) :]:
        if name not in keywords:
            break
        args += (keywords.pop(name),)
    return args, keywords


@functools.cache
def _required(function: Any) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a function in C, before NumPy 2.4
        return ()
    return tuple(p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL)
