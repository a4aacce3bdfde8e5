"""Reductions that skip NaN. A slice of nothing else gives NaN, without NumPy's warning."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce, core, write_out
from .._array.promotion import cast_to
from .._array.reductions import reduce
from .._runtime.core import ArrayLike, Axes
from . import _reductions
from ._arguments import has_kind
from ._table import Implementation, implements, method, register, require
from ._writing import as_mask


def _replacing(function: Implementation, identity: int) -> Implementation:
    @functools.wraps(function)  # for its signature
    def replacing(a: ArrayLike, /, *args: Any, **options: Any) -> Any:
        return function(core.replace_nan(coerce(a), identity), *args, **options)

    return replacing


def _extreme(skipping: Implementation, ordinary: Implementation, farthest: float) -> Implementation:
    def extreme(
        a: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: ArrayLike = True,
    ) -> Any:
        x = coerce(a)
        require(x.dtype.kind != "c" and not has_kind(initial, "c"), "complex numbers")
        require(initial is None or not math.isnan(initial), "NaN as initial=")
        if initial is not None or where is not True or x.dtype.kind != "f":
            return ordinary(core.replace_nan(x, farthest), axis, out, keepdims, initial, where)
        return write_out(reduce(skipping, x, axis, keepdims), out)

    return extreme


def _prepared(x: Array, dtype: Any, out: Any, where: ArrayLike) -> Array:
    """Convert floats or complex numbers, and put NaN in place of those that are left out."""
    require(dtype is None or np.dtype(dtype).kind in ("c", x.dtype.kind), "this dtype=")
    x = cast_to(_reductions.as_wide_as(out, x), dtype)
    return x if where is True else xp.where(xp.broadcast_to(as_mask(where), x.shape), x, math.nan)


@implements
def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    x = coerce(a)
    if x.dtype.kind not in "fc":
        return _reductions.mean(x, axis, dtype, out, keepdims, where=where)
    return write_out(reduce(core.nanmean, _prepared(x, dtype, out, where), axis, keepdims), out)


def _spread(skipping: Implementation, ordinary: Implementation) -> Implementation:
    def spread(
        a: ArrayLike,
        axis: Axes = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        correction: float | None = None,
    ) -> Any:
        x, lost = coerce(a), float(_reductions.degrees_lost(ddof, correction))
        if x.dtype.kind not in "fc":
            return ordinary(x, axis, dtype, out, lost, keepdims, where=where)
        require(dtype is None or np.dtype(dtype).kind == "f", "this dtype=")
        return write_out(
            reduce(skipping, _prepared(x, dtype, out, where), axis, keepdims, lost), out
        )

    return spread


nanmin = _extreme(core.nanmin, _reductions.min_, math.inf)
nanmax = _extreme(core.nanmax, _reductions.max_, -math.inf)

register(
    np,
    nanargmax=_reductions.position_by(core.nanargmax),
    nanargmin=_reductions.position_by(core.nanargmin),
    nancumprod=_replacing(method("cumprod"), 1),
    nancumsum=_replacing(method("cumsum"), 0),
    nanmax=nanmax,
    nanmin=nanmin,
    nanprod=_replacing(_reductions.prod, 1),
    nanstd=_spread(core.nanstd, _reductions.std),
    nansum=_replacing(_reductions.sum_, 0),
    nanvar=_spread(core.nanvar, _reductions.var),
)
