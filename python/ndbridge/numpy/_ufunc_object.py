"""The ufuncs of ``ndbridge.numpy``, which see that a call holds a device array."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import Array, coerce
from .._runtime.errors import HostOnlyError
from .._shim import Ufunc
from ._arguments import belongs_elsewhere, is_number
from ._ufuncs import OPERATIONS

_NUMBERS = frozenset((int, float, np.int64, np.float64))


class _AnyUfunc(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) in (ufunc, np.ufunc)


class ufunc(Ufunc, metaclass=_AnyUfunc):
    """One of NumPy's ufuncs, which takes lists and host arrays to the default device.

    Its methods, keywords and attributes are NumPy's. Given only numbers, it gives NumPy's scalar.
    """

    __module__ = "ndbridge.numpy"

    def __init__(self, theirs: np.ufunc) -> None:
        self._theirs, self._inputs = theirs, theirs.nin
        self._operation = OPERATIONS.get(theirs, -1)
        self.__name__, self.__doc__ = theirs.__name__, theirs.__doc__
        if signature := getattr(theirs, "__signature__", None):
            self.__signature__ = signature

    def _call_numpy(self, /, *args: Any, **options: Any) -> Any:
        if not options and _NUMBERS.issuperset(map(type, args)):
            return self._theirs(*args)
        if self._theirs is np.matmul and not options and _are_two_arrays(*args):
            with contextlib.suppress(TypeError):
                return args[0] @ args[1]
        return _on_device(self._theirs, self._inputs, args, options)

    def reduce(self, array: Any, *args: Any, **options: Any) -> Any:
        """Combine the elements along axes."""
        return _on_device(self._theirs.reduce, 1, (array, *args), options)

    def accumulate(self, array: Any, *args: Any, **options: Any) -> Any:
        """Combine the elements along an axis, and keep each step."""
        return _on_device(self._theirs.accumulate, 1, (array, *args), options)

    def reduceat(self, array: Any, *args: Any, **options: Any) -> Any:
        """Combine the elements of the slices that start at some indices."""
        return _on_device(self._theirs.reduceat, 1, (array, *args), options)

    def outer(self, a: Any, b: Any, /, **options: Any) -> Any:
        """Apply the ufunc to each element of one array and each of another."""
        if self._operation >= 0 and self._inputs == 2 and not options and _are_two_arrays(a, b):
            return self(a[(..., *[None] * b.ndim)], b)
        return _on_device(self._theirs.outer, 2, (a, b), options)

    def at(self, a: Any, indices: Any, /, *values: Any) -> None:
        """Apply the ufunc in place, once for each time that an index selects an element."""
        self._theirs.at(a, indices, *values)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._theirs, name)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(self._theirs)


wrap = functools.cache(ufunc)  # An alias is the same object, as in NumPy.


def _are_two_arrays(*args: Any) -> bool:
    """Say whether they are plain device arrays that have axes."""
    return (
        len(args) == 2
        and type(args[0]) is type(args[1]) is Array
        and args[0].ndim * args[1].ndim > 0
    )


def _on_device(
    method: Callable[..., Any], inputs: int, args: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Call NumPy, with an input on the device so that it dispatches the call."""
    out = options.get("out")
    outputs = (*args[inputs:], *(out if isinstance(out, tuple) else (out,)))
    given = (*args[:inputs], *outputs)
    if any(isinstance(x, Array) or belongs_elsewhere(x) for x in given):
        return method(*args, **options)
    place = next((i for i, x in enumerate(args[:inputs]) if not is_number(x)), None)
    if place is not None and not isinstance(out, np.ndarray):
        with contextlib.suppress(HostOnlyError):  # Strings, dates and objects stay with NumPy.
            args = (*args[:place], coerce(args[place]), *args[place + 1 :])
    return method(*args, **options)
