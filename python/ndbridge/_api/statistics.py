"""The standard's statistical and utility functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from .._array import Array, coerce, core, write_out
from .._array.reductions import reduce, running_total, total
from .._runtime.core import ArrayLike, Axes
from .._runtime.dtypes import DTypeLike
from .creation import full_like


def sum(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """Add the elements over axes. Integers widen to 64 bits unless dtype says otherwise."""
    return total(core.sum, coerce(x), axis, dtype, keepdims)


def prod(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """Multiply the elements over axes."""
    return total(core.prod, coerce(x), axis, dtype, keepdims)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the least element over axes, or NaN if there is one."""
    return reduce(core.min, coerce(x), axis, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Return the greatest element over axes, or NaN if there is one."""
    return reduce(core.max, coerce(x), axis, keepdims)


def mean(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Average the elements over axes."""
    return reduce(core.mean, coerce(x), axis, keepdims)


def var(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """Return the variance over axes, dividing by the count less correction."""
    return reduce(core.var, coerce(x), axis, keepdims, float(correction))


def std(
    x: ArrayLike, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False
) -> Array:
    """Return the standard deviation over axes, which is the root of ``var``."""
    return reduce(core.std, coerce(x), axis, keepdims, float(correction))


# xarray passes NumPy's out on to these two.
def all(x: ArrayLike, /, axis: Axes = None, *, out: Any = None, keepdims: bool = False) -> Array:
    """Say whether every element over axes is true."""
    return write_out(reduce(core.all, coerce(x), axis, keepdims), out)


def any(x: ArrayLike, /, axis: Axes = None, *, out: Any = None, keepdims: bool = False) -> Array:
    """Say whether some element over axes is true."""
    return write_out(reduce(core.any, coerce(x), axis, keepdims), out)


def _one_slice(x: Array, axis: int) -> list[int]:
    shape = list(x.shape)
    shape[normalize_axis_index(axis, x.ndim)] = 1
    return shape


def _accumulate(
    function: Callable[..., Array],
    x: Array,
    axis: int | None,
    dtype: DTypeLike | None,
    initial: int | None,
) -> Array:
    if axis is None:
        if x.ndim > 1:
            raise ValueError(f"an array of {x.ndim} dimensions needs an axis to accumulate along")
        axis = 0
    totals = running_total(function, x, axis, dtype)
    if initial is None:
        return totals
    return core.concat(axis, [full_like(totals, initial, shape=_one_slice(totals, axis)), totals])


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the running sums along an axis, after a first 0 if include_initial."""
    return _accumulate(core.cumsum, coerce(x), axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the running products along an axis, after a first 1 if include_initial."""
    return _accumulate(core.cumprod, coerce(x), axis, dtype, 1 if include_initial else None)


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Return the n-th difference between neighbours along an axis."""
    if n < 0:
        raise ValueError(f"diff: the order must not be negative, and is {n}")
    array = coerce(x, prepend, append)
    if n == 0:
        return array
    if prepend is not None or append is not None:
        parts = [coerce(part, array) for part in (prepend, array, append) if part is not None]
        edge = _one_slice(array, axis)
        array = core.concat(axis, [p if p.ndim else core.broadcast_to(p, edge) for p in parts])
    for _ in range(n):
        array = core.diff(array, axis)
        if array.shape[axis] == 0:
            break
    return array
