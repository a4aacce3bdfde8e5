"""What the methods and the functions that reduce have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._runtime.core import Axes, core
from .._runtime.dtypes import DTypeLike
from .base import AnyArray
from .promotion import cast_to
from .shapes import as_shape


def reduce(
    function: Callable[..., Any], x: AnyArray, axis: Axes, keepdims: bool, *options: object
) -> AnyArray:
    """Run one of the core's reductions."""
    result: AnyArray = function(x, *options, axis)
    if not keepdims:
        return result
    return core.expand_dims(result, tuple(range(x.ndim)) if axis is None else as_shape(axis))


def total(
    function: Callable[..., Any], x: AnyArray, axis: Axes, dtype: DTypeLike | None, keepdims: bool
) -> AnyArray:
    """Run the core's sum or product, in a dtype if one is given."""
    if dtype is None:
        return reduce(function, x, axis, keepdims)
    return cast_to(reduce(function, cast_to(x, dtype), axis, keepdims), dtype)


def running_total(
    function: Callable[..., Any], x: AnyArray, axis: int, dtype: DTypeLike | None
) -> AnyArray:
    x = cast_to(x, dtype)
    totals: AnyArray = function(x if x.ndim else core.reshape(x, 1), axis)
    return cast_to(totals, dtype)
