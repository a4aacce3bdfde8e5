"""Functions that make evenly spaced values, and windows over them."""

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


def _window(shape: Callable[[Array], Array]) -> Implementation:
    """Make a window from its shape between -1 and 1."""

    def window(M: int) -> Array:
        require(is_scalar(M, "iu"), "a length that is no integer")
        length = int(M)
        if length < 2:
            return xp.ones(max(length, 0))
        return shape(xp.arange(1 - length, length, 2) / (length - 1))

    return window


register_in_namespace(
    np,
    bartlett=_window(lambda x: 1 - abs(x)),
    blackman=_window(lambda x: 0.42 + 0.5 * xp.cos(math.pi * x) + 0.08 * xp.cos(math.tau * x)),
    hamming=_window(lambda x: 0.54 + 0.46 * xp.cos(math.pi * x)),
    hanning=_window(lambda x: 0.5 + 0.5 * xp.cos(math.pi * x)),
)
register_in_namespace(
    np.fft,
    fftfreq=lambda n, d=1.0: fft.fftfreq(n, d),
    rfftfreq=lambda n, d=1.0: fft.rfftfreq(n, d),
)
