"""Reductions and running totals, with NumPy's ``where=`` and ``initial=``."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _api as xp
from .._array import Array, coerce, core, write_out
from .._array.promotion import cast_to
from .._array.reductions import reduce
from .._runtime.core import ArrayLike, Axes
from .._runtime.dtypes import DType, DTypeLike
from ._arguments import has_kind, is_scalar
from ._elementwise import inexact
from ._table import Implementation, implements, register, register_methods, require
from ._writing import as_mask


def _filled(x: Array, where: ArrayLike, other: ArrayLike) -> Array:
    """Replace the elements that ``where=`` leaves out."""
    if where is True:
        return x
    return xp.where(xp.broadcast_to(as_mask(where), x.shape), x, _scalar(other, x.dtype))


def _scalar(value: ArrayLike, dtype: DType) -> Any:
    require(dtype.kind in "bc" or not has_kind(value, "c"), "a complex initial=")
    return value.astype(dtype) if isinstance(value, Array) else dtype.type(value)


def _product_from(initial: ArrayLike, x: Array, axis: Axes, keepdims: bool) -> Array:
    """Multiply with ``initial`` first, where it may keep the running product in range."""
    axes = sorted(normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim))
    kept = [i for i in range(x.ndim) if i not in axes]
    rows = xp.permute_dims(x, (*kept, *axes)).reshape(*(x.shape[i] for i in kept), -1)
    first = xp.full_like(rows[..., :1], _scalar(initial, x.dtype))
    result = xp.concat([first, rows], axis=-1).prod(-1)
    return xp.expand_dims(result, axis=tuple(axes)) if keepdims else result


def _total(name: str, combine: Implementation, identity: int) -> Implementation:
    def total(
        a: ArrayLike,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: ArrayLike = True,
    ) -> Any:
        require(initial is None or out is None, "initial= together with out=")
        x = _filled(coerce(a), where, identity)
        if initial is not None and name == "prod" and x.size:
            x = cast_to(x, dtype)
            if x.dtype.kind in "fc":
                return _product_from(initial, x, axis, keepdims)
        result = getattr(x, name)(axis, dtype, out, keepdims)
        return result if initial is None else combine(result, _scalar(initial, result.dtype))

    return total


def _extreme(name: str, combine: Implementation) -> Implementation:
    def extreme(
        a: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: ArrayLike = True,
    ) -> Any:
        x = coerce(a)
        # NumPy converts first, and integers that wrap change their order.
        require(
            out is None or out.dtype.kind in "fc" or np.can_cast(x.dtype, out.dtype), "this out="
        )
        if initial is None:
            if where is not True:
                raise ValueError(f"{name} has no identity, so where= needs initial=")
            return getattr(x, name)(axis, out, keepdims)
        start = _scalar(initial, x.dtype)
        if x.size == 0:
            return write_out(xp.full_like(x.any(axis, None, keepdims), start, x.dtype), out)
        result = getattr(_filled(x, where, start), name)(axis, None, keepdims)
        return write_out(combine(result, start), out)

    return extreme


def _truth(name: str, identity: bool) -> Implementation:
    def truth(
        a: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
    ) -> Any:
        return getattr(_filled(coerce(a), where, identity), name)(axis, out, keepdims)

    return truth


sum_, prod = _total("sum", xp.add, 0), _total("prod", xp.multiply, 1)
min_, max_ = _extreme("min", xp.minimum), _extreme("max", xp.maximum)
all_, any_ = _truth("all", True), _truth("any", False)


def as_wide_as(out: Any, a: ArrayLike) -> Array:
    """Convert to the dtype of a wider output, in which NumPy then computes."""
    x = coerce(a)
    if out is None or x.dtype.kind != "f" or out.dtype.kind not in "fc":
        return x
    return x.astype(xp.result_type(x, np.finfo(out.dtype).dtype), copy=False)


@implements
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    require(dtype is None or np.dtype(dtype).kind in "fc", "an integer dtype=")
    a = as_wide_as(out, a)
    if where is True:
        return coerce(a).mean(axis, dtype, out, keepdims)
    masked = reduce(core.mean_where, cast_to(a, dtype), axis, keepdims, as_mask(where))
    return write_out(masked, out)


def degrees_lost(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError("give ddof or correction, not both")
    return ddof if correction is None else correction


def _spread(name: str) -> Implementation:
    def spread(
        a: ArrayLike,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        correction: float | None = None,
    ) -> Any:
        ddof = degrees_lost(ddof, correction)
        a = as_wide_as(out, a)
        require(dtype is None or np.dtype(dtype).kind == "f", "this dtype=")
        if where is True:
            return getattr(a, name)(axis, dtype, out, ddof, keepdims)
        require(dtype is None or a.dtype.kind != "c", "dtype= for complex numbers")
        masked, x = getattr(core, f"{name}_where"), cast_to(a, dtype)
        return write_out(reduce(masked, x, axis, keepdims, as_mask(where), float(ddof)), out)

    return spread


var, std = _spread("var"), _spread("std")


@implements
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    x = coerce(a)
    if weights is None:
        result = x.mean(axis, keepdims=keepdims)
        return (result, xp.full_like(result, x.size / result.size)) if returned else result
    w = coerce(weights)
    if w.shape != x.shape:
        require(w.ndim == 1 and isinstance(axis, int), "weights of this shape")
        along = np.lib.array_utils.normalize_axis_index(axis, x.ndim)  # type: ignore[arg-type]
        require(w.size == x.shape[along], "weights of this length")
        w = w.reshape([w.size if i == along else 1 for i in range(x.ndim)])
    w = w.astype(xp.result_type(inexact(x), w), copy=False)
    scale = w.sum(axis, keepdims=keepdims)
    if xp.any(scale == 0):
        raise ZeroDivisionError("average: the weights sum to zero")
    result = (x * w).sum(axis, keepdims=keepdims) / scale
    return (result, xp.broadcast_to(scale, result.shape).copy()) if returned else result


def _cumulative(accumulate: Implementation) -> Implementation:
    def run(
        x: ArrayLike,
        /,
        *,
        axis: int | None = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        include_initial: bool = False,
    ) -> Array:
        require(axis is None or is_scalar(axis, "iu"), "several axes")
        if out is not None and dtype is None:
            require(out.dtype == coerce(x).dtype, "out= of another dtype")
        return write_out(
            accumulate(x, axis=axis, dtype=dtype, include_initial=include_initial), out
        )

    return run


@implements
def ptp(a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    x = coerce(a)
    if out is not None and np.can_cast(x.dtype, out.dtype):
        x = x.astype(out.dtype, copy=False)
    require(out is None or out.dtype == x.dtype or x.dtype.kind in "fc", "out= of another dtype")
    return write_out(max_(x, axis, None, keepdims) - min_(x, axis, None, keepdims), out)


def position_by(function: Implementation) -> Implementation:
    def position(
        a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        require(axis is None or is_scalar(axis, "iu"), "several axes")
        require(out is None or np.can_cast(out.dtype, np.intp), "out= of this dtype")
        return write_out(reduce(function, coerce(a), axis, keepdims), out)

    return position


register_methods("cumprod", "cumsum")
register(np, sum=sum_, prod=prod, min=min_, amin=min_, max=max_, amax=max_, all=all_, any=any_)
register(
    np,
    argmax=position_by(core.argmax),
    argmin=position_by(core.argmin),
    count_nonzero=xp.count_nonzero,
    cumulative_prod=_cumulative(xp.cumulative_prod),
    cumulative_sum=_cumulative(xp.cumulative_sum),
    std=std,
    var=var,
)
