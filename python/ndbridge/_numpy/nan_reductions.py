"""Reductions that skip NaN. A slice of nothing else gives NaN, without NumPy's warning."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

import ndbridge as nd

from .._convert import coerce
from .._core import Array, ArrayLike, Axes
from .._out import deliver
from . import reductions
from .arguments import has_kind
from .table import Implementation, method, offer, require
from .writing import as_mask


def _without_nan(a: ArrayLike, replacement: float) -> Array:
    x = coerce(a)
    return nd.where(nd.isnan(x), replacement, x) if x.dtype.kind in "fc" else x


def _replacing(function: Implementation, identity: int) -> Implementation:
    @functools.wraps(function)  # for its signature
    def replacing(a: ArrayLike, /, *args: Any, **options: Any) -> Any:
        return function(_without_nan(a, identity), *args, **options)

    return replacing


def _extreme(plain: Implementation, farthest: float) -> Implementation:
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
        if initial is not None or x.dtype.kind != "f":
            return plain(_without_nan(x, farthest), axis, out, keepdims, initial, where)
        result = plain(_without_nan(x, farthest), axis, None, keepdims, None, where)
        return deliver(nd.where(nd.isnan(x).all(axis, None, keepdims), math.nan, result), out)

    return extreme


def _position(plain: Implementation, farthest: float) -> Implementation:
    def position(
        a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        x = coerce(a)
        if x.dtype.kind in "fc" and x.size and nd.isnan(x).all(axis).any():
            raise ValueError("All-NaN slice encountered")  # Dask and xarray read these words.
        return plain(_without_nan(x, farthest), axis, out, keepdims=keepdims)

    return position


def _present(x: Array, where: ArrayLike) -> Any:
    if x.dtype.kind not in "fc":
        return where
    return ~nd.isnan(x) if where is True else ~nd.isnan(x) & as_mask(where)


@functools.wraps(reductions.mean)
def _nanmean(a: ArrayLike, *args: Any, where: ArrayLike = True, **options: Any) -> Array:
    x = coerce(a)
    return reductions.mean(x, *args, where=_present(x, where), **options)


def _spread(plain: Implementation) -> Implementation:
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
    ) -> Array:
        x = coerce(a)
        mask = _present(x, where)
        result = plain(
            reductions.as_wide_as(out, x),
            axis,
            dtype,
            None,
            ddof,
            keepdims,
            where=mask,
            correction=correction,
        )
        lost = correction or ddof
        if lost and x.dtype.kind in "fc":  # Too few elements give NaN here, and infinity there.
            count = nd.count_nonzero(mask, axis, keepdims=keepdims)
            result = nd.where(count > lost, result, math.nan)
        return deliver(result, out)

    return spread


nanmin, nanmax = _extreme(reductions.min_, math.inf), _extreme(reductions.max_, -math.inf)

offer(
    np,
    nanargmax=_position(reductions.argmax, -math.inf),
    nanargmin=_position(reductions.argmin, math.inf),
    nancumprod=_replacing(method("cumprod"), 1),
    nancumsum=_replacing(method("cumsum"), 0),
    nanmax=nanmax,
    nanmean=_nanmean,
    nanmin=nanmin,
    nanprod=_replacing(reductions.prod, 1),
    nanstd=_spread(reductions.std),
    nansum=_replacing(reductions.sum_, 0),
    nanvar=_spread(reductions.var),
)
