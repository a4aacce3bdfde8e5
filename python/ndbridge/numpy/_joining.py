"""Functions that join, repeat and select."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _api as xp, fft
from .._array import Array, coerce, coerce_all, write_out
from .._array.indexing import integer_array
from .._runtime.core import ArrayLike
from .._runtime.dtypes import DTypeLike
from ._arguments import has_kind, is_scalar
from ._table import Implementation, implements, register, require
from ._views import as_volume, with_rank


def _joiner(join: Implementation) -> Implementation:
    def run(
        arrays: Any,
        axis: int | None = 0,
        out: Any = None,
        *,
        dtype: DTypeLike | None = None,
        casting: Any = "same_kind",
    ) -> Array:
        if axis is None:  # Here NumPy lets Python's numbers take the arrays' dtype.
            require(not any(isinstance(x, int | float | complex) for x in arrays), "bare numbers")
        parts = coerce_all(arrays)
        if out is not None:
            require(dtype is None and hasattr(out, "dtype"), "this out=")
            dtype = out.dtype
        if dtype is not None or casting != "same_kind":
            common = xp.result_type(*parts) if dtype is None else dtype
            parts = [part.astype(common, casting=casting, copy=False) for part in parts]
        return write_out(join(parts, axis), out)

    return run


concatenate, stack = _joiner(xp.concat), _joiner(xp.stack)


@implements
def hstack(tup: Any, *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> Any:
    parts = [with_rank(x, 1) for x in tup]
    axis = 0 if parts and parts[0].ndim == 1 else 1
    return concatenate(parts, axis, dtype=dtype, casting=casting)


@implements
def vstack(tup: Any, *, dtype: DTypeLike | None = None, casting: Any = "same_kind") -> Any:
    return concatenate([with_rank(x, 2) for x in tup], 0, dtype=dtype, casting=casting)


@implements
def column_stack(tup: Any) -> Array:
    return xp.concat([x if x.ndim > 1 else x.reshape(x.size, 1) for x in coerce_all(tup)], 1)


@implements
def block(arrays: Any) -> Array:
    def measure(item: Any) -> tuple[int, int]:
        """Return the depth of nesting, and the greatest rank."""
        if not isinstance(item, list):
            require(not isinstance(item, tuple), "tuples of blocks")
            return 0, np.ndim(item)
        measures = [measure(part) for part in item]
        require(len({depth for depth, _ in measures}) == 1, "empty or uneven lists of blocks")
        return measures[0][0] + 1, max(rank for _, rank in measures)

    def join(item: Any, depth: int) -> Array:
        if depth == 0:
            return with_rank(item, max(levels, rank))
        return xp.concat([join(part, depth - 1) for part in item], -depth)

    levels, rank = measure(arrays)
    return join(arrays, levels) if levels else coerce(arrays).copy()


@implements
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    require(has_kind(indices, "iu"), "indices that are not integers")
    if axis is None:
        arr, axis = coerce(arr).ravel(), 0
    return xp.take_along_axis(arr, indices, axis=axis)


@implements
def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Any = None) -> Array:
    chosen = coerce(condition)
    if chosen.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {chosen.shape}")
    return take(a, xp.nonzero(chosen)[0], axis, out)


@implements
def take(
    a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: Any = "raise"
) -> Array:
    x = coerce(a)
    # NumPy asks that the output converts safely to the result's dtype, not the other way.
    require(out is None or np.can_cast(out.dtype, x.dtype), "out= of this dtype")
    require(isinstance(mode, str), f"mode={mode!r}")
    return x.take(_counts(indices, x), axis, out, mode)


@implements
def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    x = coerce(a)
    return x.repeat(repeats if is_scalar(repeats, "iu") else _counts(repeats, x), axis)


def _counts(given: ArrayLike, beside: Array) -> Array:
    found = given if isinstance(given, Array) else integer_array(given, beside)
    require(has_kind(found, "biu"), "indices or counts that are not integers")
    return coerce(found)


@implements
def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    x = coerce(arr).ravel() if axis is None else coerce(arr)
    along = normalize_axis_index(axis or 0, x.ndim)
    if not isinstance(obj, slice):
        obj = obj if isinstance(obj, Array) else integer_array(obj, x)
        require(obj is not None, "this index")
        if obj.dtype == xp.bool:
            if obj.shape != (x.shape[along],):
                raise ValueError(
                    f"delete: a mask of shape {obj.shape} for an axis of {x.shape[along]} elements"
                )
            return compress(~obj, x, along)
    kept = xp.ones(x.shape[along], xp.bool)
    kept[obj] = False
    return compress(kept, x, along)


register(
    np,
    append=lambda arr, values, axis=None: xp.concat([arr, values], axis),
    concatenate=concatenate,
    dstack=lambda tup: xp.concat([as_volume(x) for x in tup], 2),
    extract=lambda condition, arr: compress(coerce(condition).ravel(), arr),
    roll=xp.roll,
    stack=stack,
    tile=xp.tile,
)
register(np.fft, fftshift=fft.fftshift, ifftshift=fft.ifftshift)
