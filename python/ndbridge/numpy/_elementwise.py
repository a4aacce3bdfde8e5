"""Elementwise functions that are not ufuncs, and comparisons of whole arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _api as xp
from .._array import Array, coerce, write_out
from .._runtime.core import ArrayLike, Axes
from ._arguments import NO_VALUE
from ._table import implements, method, register, require


def inexact(a: ArrayLike) -> Array:
    """Return an array of floats or complex numbers, converting integers as division does."""
    x = coerce(a)
    return x.astype(xp.result_type(x, 1.0), copy=False)


@implements
def where(condition: ArrayLike, *choices: ArrayLike) -> Any:
    if not choices:
        return xp.nonzero(condition)
    require(len(choices) == 2, "one choice")
    require(all(choice is not None for choice in choices), "None as a choice")
    return xp.where(coerce(condition).astype(xp.bool, copy=False), *choices)


@implements
def select(condlist: Any, choicelist: Any, default: ArrayLike = 0) -> Array:
    conditions = [coerce(condition) for condition in condlist]
    require(len(conditions) == len(choicelist) > 0, "lists of these lengths")
    require(all(c.dtype == xp.bool for c in conditions), "conditions that are not bools")
    choices = [x if type(x) in (int, float, complex) else coerce(x) for x in (*choicelist, default)]
    dtype = xp.result_type(xp.empty(0, xp.bool), *choices)
    chosen = xp.asarray(choices.pop(), dtype)
    for condition in reversed(conditions):
        chosen = xp.where(condition, choices.pop(), chosen)
    return chosen


@implements
def clip(
    a: ArrayLike,
    a_min: ArrayLike = NO_VALUE,
    a_max: ArrayLike = NO_VALUE,
    out: Any = None,
    *,
    min: ArrayLike = NO_VALUE,
    max: ArrayLike = NO_VALUE,
) -> Array:
    require(a_min is NO_VALUE or min is NO_VALUE, "a bound under both its names")
    require(a_max is NO_VALUE or max is NO_VALUE, "a bound under both its names")
    pairs = ((a_min, min), (a_max, max))
    low, high = (next((x for x in pair if x is not NO_VALUE), None) for pair in pairs)
    return coerce(a).clip(low, high, out)


@implements
def isclose(
    a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False
) -> Array:
    x = a if isinstance(a, int | float | complex) else coerce(a)
    if isinstance(b, int | float | complex):
        y: Any = b * 1.0
        finite: Any = bool(np.isfinite(y))
    else:
        y = inexact(b)
        finite = xp.isfinite(y)
    near = xp.less_equal(abs(xp.subtract(x, y)), atol + rtol * abs(y))
    close: Array = (near & finite) | xp.equal(x, y)
    return close | (xp.not_equal(x, x) & xp.not_equal(y, y)) if equal_nan else close


@implements
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    x, y = coerce(a1), coerce(a2)
    if x.shape != y.shape:
        return False
    return bool(xp.all((x == y) | (xp.isnan(x) & xp.isnan(y)) if equal_nan else x == y))


@implements
def nan_to_num(
    x: ArrayLike, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    require(copy or not isinstance(x, np.ndarray), "a host array as the destination")
    x = coerce(x)
    result: Array = x.copy("K") if copy else x
    if x.dtype.kind not in "fc":
        return result
    greatest = xp.finfo(x.dtype).max
    high, low = greatest if posinf is None else posinf, -greatest if neginf is None else neginf
    require(all(isinstance(v, int | float | np.floating) for v in (nan, high, low)), "these values")
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        finite = xp.where(part == math.inf, float(high), part)
        finite = xp.where(part == -math.inf, float(low), finite)
        part[...] = xp.where(xp.isnan(part), float(nan), finite)
    return result


@implements
def angle(z: Array, deg: bool = False) -> Array:
    radians = xp.atan2(z.imag, z.real) if z.dtype.kind == "c" else xp.atan2(0, z)
    return radians * (180 / math.pi) if deg else radians


@implements
def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike = NO_VALUE,
    append: ArrayLike = NO_VALUE,
) -> Array:
    require(prepend is not None and append is not None, "None as an end")
    return xp.diff(a, n, axis, *(None if end is NO_VALUE else end for end in (prepend, append)))


@implements
def gradient(f: ArrayLike, *spacing: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    x = inexact(f)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    steps = spacing * len(axes) if len(spacing) == 1 else spacing or (1,) * len(axes)
    require(all(isinstance(step, int | float) for step in steps), "uneven spacing")
    require(edge_order == 1 and len(steps) == len(axes), "this edge_order= or spacing")
    require(coerce(f).dtype != xp.bool, "bools")
    slopes = []
    for along, step in zip(axes, map(float, steps), strict=True):
        if x.shape[along] < 2:
            raise ValueError(f"gradient: axis {along} needs two elements or more")
        slope = xp.empty_like(x)
        source, target = xp.moveaxis(x, along, 0), xp.moveaxis(slope, along, 0)
        target[1:-1] = (source[2:] - source[:-2]) / (2 * step)
        target[:1] = (source[1:2] - source[:1]) / step
        target[-1:] = (source[-1:] - source[-2:-1]) / step
        slopes.append(slope)
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


register(
    np,
    allclose=lambda *args, **options: bool(xp.all(isclose(*args, **options))),
    around=method("round"),
    fix=lambda x, out=None: write_out(xp.trunc(x), out, broadcasts=True),
    iscomplex=lambda x: x.imag != 0,
    isneginf=lambda x, out=None: write_out(xp.isinf(x) & xp.signbit(x), out, broadcasts=True),
    isposinf=lambda x, out=None: write_out(xp.isinf(x) & ~xp.signbit(x), out, broadcasts=True),
    isreal=lambda x: x.imag == 0,
    round=method("round"),
)
