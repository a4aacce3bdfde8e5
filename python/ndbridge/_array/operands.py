"""Turns the arguments of operations into operands, under the transfer guard."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._runtime.core import ArrayLike, core
from .._runtime.device import Device, by_number, get_default_device
from .._runtime.dtypes import supported
from .._runtime.errors import HostOnlyError
from .._runtime.guard import implicit_transfer, is_guarded
from .base import ArrayBase
from .convert import LITERALS, NATIVE, convert_on_host, to_array
from .lists import is_nesting, scan_lists

_REMEDY = "call nd.asarray to allow it"


def coerce(x: ArrayLike, *beside: ArrayLike) -> Any:
    """Return an argument as an array, on the device of the first array beside it."""
    if isinstance(x, ArrayBase):
        return x
    if type(x) is not np.ndarray and is_nesting(x):
        guard_nested(x)
    elif not isinstance(x, (*LITERALS, np.generic)):
        x = x if type(x) is np.ndarray else convert_on_host(x, None)
        supported(x.dtype)
        implicit_transfer("an operand is a host array", x.nbytes, _REMEDY)
    return to_array(x, device=device_among(beside))


def guard_nested(items: Sequence[Any]) -> None:
    """Put the NumPy arrays inside a list before the guard. Numbers are part of the code."""
    if is_guarded() and (size := scan_lists(items).host_bytes):
        implicit_transfer("a list holds host arrays", size, _REMEDY)


def device_among(values: tuple[object, ...] | list[object]) -> Device:
    for value in values:
        if isinstance(value, ArrayBase):
            return by_number(value._device_number)
    return get_default_device()


def coerce_all(values: ArrayLike) -> list[Any]:
    given = list(values)
    first = next((x for x in given if isinstance(x, ArrayBase)), None)
    return [coerce(x, first) for x in given]


def is_foreign(cls: type, protocol: str) -> bool:
    """Say whether a type answers one of NumPy's protocols in a way of its own."""
    if issubclass(cls, ArrayBase) or hasattr(cls, "_to_device_array"):  # nd.shared
        return False
    usual = getattr(np.ndarray, protocol)
    return getattr(cls, protocol, usual) is not usual


def is_operand(x: object) -> bool:
    """Say whether operators take x. They leave other types to answer for themselves."""
    if isinstance(x, np.ndarray | np.generic):
        return not is_foreign(type(x), "__array_ufunc__")  # such as one with units
    return isinstance(x, (ArrayBase, *LITERALS))


def operand(x: ArrayLike, *beside: ArrayLike) -> Any:
    """Return an argument as the core takes operands, keeping scalars on the host."""
    if type(x) in NATIVE or isinstance(x, ArrayBase):
        return x
    if isinstance(x, np.generic) or (type(x) is np.ndarray and x.ndim == 0):
        dtype = supported(x.dtype)
        return dtype, x.astype(dtype).tobytes()
    if isinstance(x, np.matrix):
        raise HostOnlyError(
            "a numpy.matrix would lose its meaning of *: pass numpy.asarray(matrix)"
        )
    return x if isinstance(x, int | float | complex) else coerce(x, *beside)


def apply(operation: int, *given: ArrayLike) -> Any:
    """Run an elementwise operation on any arguments."""
    operands: list[Any] = [operand(x, *given) for x in given]
    if not any(isinstance(x, ArrayBase) for x in operands):
        # The scalar that would decide the result's type becomes the array.
        deciding = max(range(len(given)), key=lambda i: isinstance(operands[i], tuple))
        operands[deciding] = to_array(given[deciding])
    return core.apply(operation, *operands)
