"""Functions that write into an argument, at a cost that follows what they select."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .. import _api as xp
from .._array import Array, coerce
from .._array.indexing import assignable, integer_array
from .._runtime.core import ArrayLike
from ._table import implements, require


def as_mask(where: ArrayLike) -> Array:
    mask = coerce(where)
    require(mask.dtype == xp.bool, "a mask that is not of bools")
    return mask


def store(target: Array, values: Array, mask: Array | None) -> Array:
    """Write values, converted unsafely, where a mask holds."""
    if mask is not None:
        chosen = xp.broadcast_to(mask, target.shape)
        values = xp.where(chosen, values.astype(target.dtype, copy=False), target)
    target[...] = values
    return target


@implements
def copyto(dst: Any, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    require(isinstance(dst, Array), "a host array as the destination")
    if type(src) in (int, float, complex):
        # The rules for Python's numbers differ between NumPy's versions, so it applies them.
        number = np.empty((), dst.dtype)
        np.copyto(number, src, casting)
        values = xp.full((), number[()])
    else:
        values = coerce(src)
        require(np.can_cast(values.dtype, dst.dtype, casting), "this cast")
    store(dst, values, None if where is True else as_mask(where))


def _destination(a: object) -> Array:
    require(isinstance(a, Array), "a host array as the destination")
    target = coerce(a)
    if not target.flags.writeable:
        raise ValueError("the destination is read-only")
    return target


def _values_for(target: Array, values: ArrayLike, casting: Any = "unsafe") -> Array:
    """Return what is to be written as a vector of the target's dtype."""
    if isinstance(values, Array | np.ndarray):
        require(np.can_cast(values.dtype, target.dtype, casting), "this cast")
    elif isinstance(values, int | float | complex | np.generic):
        return xp.full(1, np.array(values, target.dtype)[()])
    return coerce(assignable(values, target)).astype(target.dtype, copy=False).reshape(-1)


def _cycled(values: Array, count: int) -> Array:
    """Repeat or cut a vector to a length. One value is left to broadcast."""
    if values.size == 1:
        return values
    return (values if values.size >= count else xp.tile(values, -(-count // values.size)))[:count]


def _indices(given: ArrayLike, target: Array) -> Array:
    found = given if isinstance(given, Array) else integer_array(given, target)
    require(found is not None and np.can_cast(found.dtype, np.intp), "these indices")
    return coerce(found).astype(xp.int64, copy=False)


def _store_flat(target: Array, positions: Array, values: Array) -> None:
    """Write at positions in C order, without flattening an array that this would copy."""
    if target.ndim == 0:  # which, as a scalar, has no view with an axis
        flat = target.flatten()
        flat[positions] = values
        target[...] = flat[0]
        return
    if target.ndim == 1 or target.flags.c_contiguous:
        target.reshape(-1)[positions] = values
        return
    # The first axis takes what is left, so an index out of bounds stays so.
    key = []
    for extent in target.shape[:0:-1]:
        positions, coordinate = divmod(positions, extent)
        key.append(coordinate)
    target[(positions, *reversed(key))] = values


@implements
def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: Any = "raise") -> None:
    target = _destination(a)
    require(isinstance(mode, str) and mode in ("raise", "wrap", "clip"), f"mode={mode!r}")
    positions = _indices(ind, target).reshape(-1)
    if positions.size and not target.size:
        raise IndexError("put: an empty array has no elements to replace")
    values = _values_for(target, v)
    if positions.size and values.size:
        if mode != "raise":
            size = target.size
            positions = positions % size if mode == "wrap" else positions.clip(0, size - 1)
        _store_flat(target, positions, _cycled(values, positions.size))


@implements
def put_along_axis(arr: Array, indices: Array, values: ArrayLike, axis: int | None) -> None:
    target = _destination(arr)
    require(isinstance(indices, Array | np.ndarray), "indices that are not an array")
    chosen = coerce(indices)
    rank = 1 if axis is None else target.ndim
    require(chosen.dtype.kind in "iu" and chosen.ndim == rank, "these indices")
    if axis is None:
        require(np.ndim(values) <= 1, "values of this shape")
        _store_flat(target, chosen.astype(xp.int64, copy=False), _values_for(target, values))
        return
    along = normalize_axis_index(axis, rank)
    key = (
        chosen if i == along else xp.arange(extent).reshape(extent, *[1] * (rank - 1 - i))
        for i, extent in enumerate(target.shape)
    )
    target[tuple(key)] = values


def _mask_for(target: Array, mask: ArrayLike) -> Array:
    chosen = coerce(mask)
    if chosen.size != target.size:
        raise ValueError(f"the mask has {chosen.size} elements, and the array {target.size}")
    return chosen.astype(xp.bool, copy=False).reshape(target.shape)


@implements
def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    target = _destination(a)
    chosen, given = _mask_for(target, mask), _values_for(target, values, "safe")
    if given.size:
        shape = () if given.size == 1 else target.shape
        store(target, _cycled(given, target.size).reshape(shape), chosen)


@implements
def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    target = _destination(arr)
    chosen, values = _mask_for(target, mask), _values_for(target, vals, "safe")
    if values.size == 1:
        store(target, values.reshape(()), chosen)
    elif count := int(xp.count_nonzero(chosen)):
        if not values.size:
            raise ValueError("place: there are no values to insert")
        target[chosen] = _cycled(values, count)


@implements
def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    target = _destination(a)
    if target.ndim < 2 or (target.ndim > 2 and len(set(target.shape)) > 1):
        raise ValueError(f"fill_diagonal: takes a matrix or a cube, not shape {target.shape}")
    values = _values_for(target, val)
    if not (values.size and target.size):
        return
    if wrap and target.ndim == 2:
        positions = xp.arange(0, target.size, target.shape[1] + 1)
        _store_flat(target, positions, _cycled(values, positions.size))
    else:
        length = min(target.shape)
        target[(xp.arange(length),) * target.ndim] = _cycled(values, length)
