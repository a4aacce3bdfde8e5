"""Indexing, and the standard's indexing functions."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from types import EllipsisType, NoneType
from typing import Any

import numpy as np

from ._convert import NATIVE, asarray, coerce, guard_nested, operand
from ._core import Array, ArrayLike, ask, core, plain
from ._dtypes import DTypeLike
from ._guard import implicit_transfer
from ._lists import is_nesting
from ._transfer import HostArray, for_numpy, refuse_masked

_BASIC = frozenset({int, slice, NoneType, EllipsisType})


def _item(item: Any, array: Array) -> object:
    if type(item) in _BASIC or isinstance(item, Array):
        return item
    if isinstance(item, bool | np.bool_):
        return bool(item)
    if isinstance(item, list | tuple | range | np.ndarray) or getattr(item, "ndim", 0) > 0:
        indices = integer_array(item, array)
        if indices is not None:
            return indices
    elif hasattr(type(item), "__index__") and getattr(item, "dtype", np.dtype(int)).kind in "iu":
        return operator.index(item)
    raise IndexError(
        "only integers, slices, ellipsis, None and arrays of integers or bools are valid "
        f"indices, not {getattr(item, 'dtype', type(item).__name__)}"
    )


def integer_array(item: ArrayLike, array: Array) -> Array | None:
    """Upload host indices or a mask. Return None if they are neither."""
    refuse_masked(item)
    if isinstance(item, list | tuple):
        guard_nested(item)
    host = np.asarray(item)
    is_literal = isinstance(item, list | tuple | range) or host.ndim == 0
    if is_literal and host.size == 0:
        host = host.astype(np.int64)
    if host.dtype.kind not in "biu":
        return None
    return coerce(host, array) if not is_literal else asarray(host, device=array.device)


def _key(key: Any, array: Array) -> object:
    return [_item(item, array) for item in key] if isinstance(key, tuple) else _item(key, array)


def get_item(array: Array, key: Any) -> Array:
    return core.index(array, key if type(key) in _BASIC else _key(key, array))


def assignable(value: ArrayLike, array: Array) -> object:
    """Return what is assigned to an array as the core takes it."""
    if type(value) in NATIVE or isinstance(value, Array | np.generic | int | float | complex):
        return operand(value)
    if is_nesting(value):
        guard_nested(value)
    elif not isinstance(value, range):
        size = getattr(value, "nbytes", 0)
        implicit_transfer("a host array is assigned", size, "call nd.asarray to allow it")
    return asarray(value, array.dtype, array.device)


def set_item(array: Array, key: Any, value: ArrayLike) -> None:
    ask.set_index(array, _key(key, array), assignable(value, array))


def as_indices(indices: ArrayLike, x: Array) -> Array:
    found = indices if isinstance(indices, Array) else integer_array(indices, x)
    if found is None:
        raise TypeError("the indices must be integers")
    return found


def along(x: Array, axis: int | None) -> tuple[Array, int]:
    """Return an array and an axis, taking None to mean the flattened array."""
    return (core.reshape(x, -1), 0) if axis is None else (x, axis)


def take(x: ArrayLike, indices: ArrayLike, /, *, axis: int | None = None) -> Array:
    """Select elements along an axis, or from the flattened array."""
    x, axis = along(coerce(x, indices), axis)
    return core.take(x, as_indices(indices, x), axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, *, axis: int | None = -1) -> Array:
    """Select one element along an axis for each index, as ``argsort`` gives them."""
    x, axis = along(coerce(x, indices), axis)
    return core.take_along_axis(x, as_indices(indices, x), axis)


class Flat:
    """An array's elements in C order, to iterate over, read and write."""

    __slots__ = ("_position", "base")

    def __init__(self, base: Array) -> None:
        self.base = base
        self._position = 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    def __next__(self) -> Array:
        if self._position == self.base.size:
            raise StopIteration
        self._position += 1
        return self[self._position - 1]

    def _unravel(self, position: int) -> tuple[int, ...]:
        size = self.base.size
        if not -size <= position < size:
            raise IndexError(f"index {position} is out of bounds for size {size}")
        return tuple(map(int, np.unravel_index(position % size, self.base.shape)))

    def __getitem__(self, key: Any) -> Array:
        if type(key) is int:
            return self.base[self._unravel(key)]
        return core.copy(self.base.ravel()[key], "C")

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        if type(key) is int:
            self.base[self._unravel(key)] = value
            return
        flat = plain.reshape(self.base, -1)
        values = assignable(value, flat)
        if isinstance(values, Array) and values.size != 1:
            # As in NumPy, too few values repeat, and extra ones are ignored.
            selected = flat[key]
            if values.size == 0:
                return
            values = plain.tile(values.ravel(), -(-selected.size // values.size))
            values = values[: selected.size].reshape(selected.shape)
        ask.set_index(flat, _key(key, flat), values)
        ask.assign(self.base, plain.reshape(flat, self.base.shape))

    def __eq__(self, other: object) -> Any:
        return self.base.ravel() == (other.copy() if isinstance(other, Flat) else other)

    def __ne__(self, other: object) -> Any:
        return self.base.ravel() != (other.copy() if isinstance(other, Flat) else other)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return for_numpy(self.base.ravel(), dtype, copy)

    def copy(self) -> Array:
        """Return the elements as a new vector."""
        return self.base.flatten()
