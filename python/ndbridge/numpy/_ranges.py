"""Functions that make spaced values, indices and windows."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _api as xp, fft
from .._array import Array, coerce
from .._runtime.core import ArrayLike
from .._runtime.dtypes import DTypeLike
from ._arguments import is_number, is_scalar
from ._table import (
    Implementation,
    implements,
    in_namespace,
    register,
    register_in_namespace,
    require,
)


def _ends(*given: ArrayLike) -> list[Array]:
    """Convert the ends of a range to their common inexact dtype."""
    ends = [x if is_number(x) else coerce(x) for x in given]
    dtype = xp.result_type(xp.empty(0, xp.bool), *ends, 1.0)
    return [xp.asarray(x, dtype) for x in ends]


def _cast(values: Array, dtype: DTypeLike | None) -> Array:
    return values if dtype is None else values.astype(dtype, copy=False)


@implements
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Any:
    if operator.index(num) < 0:
        raise ValueError(f"linspace: the number of samples, {num}, must be non-negative")
    steps = int(num) - bool(endpoint)
    if isinstance(start, int | float) and isinstance(stop, int | float) and axis == 0:
        values = xp.linspace(start, stop, num, endpoint=endpoint)
        step: Any = np.float64(stop - start) / steps if steps > 0 else math.nan
    else:
        first, last = xp.broadcast_arrays(*_ends(start, stop))
        step = (last - first) / steps if steps > 0 else math.nan
        counts = xp.arange(num, dtype=first.dtype).reshape(num, *[1] * first.ndim)
        values = counts * (step if steps > 0 else last - first) + first
        if endpoint and num > 1:
            values[-1] = last
        values = xp.moveaxis(values, 0, axis)
    if dtype is not None and np.dtype(dtype).kind in "iu":
        values = xp.floor(values)
    return (_cast(values, dtype), step) if retstep else _cast(values, dtype)


@implements
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    require(is_scalar(base, "iufc"), "several bases")
    return _cast(xp.pow(base, linspace(start, stop, num, endpoint, axis=axis)), dtype)


@in_namespace
def geomspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, dtype: DTypeLike | None = None
) -> Array:
    require(all(isinstance(x, int | float) for x in (start, stop)), "ends that are not numbers")
    require(min(start, stop) > 0 or max(start, stop) < 0, "ends of these signs")
    powers = logspace(math.log10(abs(start)), math.log10(abs(stop)), num, endpoint)
    values = powers if start > 0 else -powers
    values[:1] = start
    if endpoint and num > 1:
        values[-1] = stop
    return _cast(values, dtype)


def _along(line: Array, axis: int, rank: int) -> Array:
    return line.reshape([line.size if i == axis else 1 for i in range(rank)])


@in_namespace
def indices(dimensions: Any, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    extents = [operator.index(extent) for extent in dimensions]
    require(extents and min(extents) >= 0, "this shape")
    lines = [_along(xp.arange(n).astype(dtype), i, len(extents)) for i, n in enumerate(extents)]
    return tuple(lines) if sparse else xp.stack(xp.broadcast_arrays(*lines))


@in_namespace
def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: DTypeLike = float, **options: Any
) -> Any:
    return function(*indices(shape, xp.result_type(1.0) if dtype is float else dtype), **options)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    lines = []
    for axis, given in enumerate(args):
        line = coerce(given)
        if line.ndim != 1:
            raise ValueError(f"ix_: an index must be a vector, not of shape {line.shape}")
        if line.size == 0 and not isinstance(given, Array | np.ndarray):
            line = line.astype(xp.int64)
        lines.append(_along(line.nonzero()[0] if line.dtype == xp.bool else line, axis, len(args)))
    return tuple(lines)


@in_namespace
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    lower = xp.arange(N)[:, None] >= xp.arange(-k, (N if M is None else M) - k)
    return lower.astype(xp.result_type(lower, 1.0) if dtype is float else dtype, copy=False)


@in_namespace
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return tri(n, m, k, bool).nonzero()


@in_namespace
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return (~tri(n, m, k - 1, bool)).nonzero()


@in_namespace
def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[Array, ...]:
    return xp.nonzero(mask_func(xp.ones((n, n), xp.int64), k))


def _of_matrix(find: Implementation) -> Implementation:
    def indices_from(arr: Array, k: int = 0) -> Any:
        require(arr.ndim == 2, "an array that is no matrix")
        return find(arr.shape[0], k, arr.shape[1])

    return indices_from


@implements
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    require(arr.ndim >= 2 and len(set(arr.shape)) == 1, "an array that is no cube")
    return (xp.arange(arr.shape[0]),) * arr.ndim


def _window(shape: Callable[[Array], Array]) -> Implementation:
    """Make a window from its shape between -1 and 1."""

    def window(M: int) -> Array:
        require(is_scalar(M, "iu"), "a length that is no integer")
        length = int(M)
        if length < 2:
            return xp.ones(max(length, 0))
        return shape(xp.arange(1 - length, length, 2) / (length - 1))

    return window


register(np, ix_=ix_)
register(np, tril_indices_from=_of_matrix(tril_indices), triu_indices_from=_of_matrix(triu_indices))
register_in_namespace(
    np,
    bartlett=_window(lambda x: 1 - abs(x)),
    blackman=_window(lambda x: 0.42 + 0.5 * xp.cos(math.pi * x) + 0.08 * xp.cos(math.tau * x)),
    diag_indices=lambda n, ndim=2: (xp.arange(n),) * ndim,
    hamming=_window(lambda x: 0.54 + 0.46 * xp.cos(math.pi * x)),
    hanning=_window(lambda x: 0.5 + 0.5 * xp.cos(math.pi * x)),
)
register_in_namespace(
    np.fft,
    fftfreq=lambda n, d=1.0: fft.fftfreq(n, d),
    rfftfreq=lambda n, d=1.0: fft.rfftfreq(n, d),
)
