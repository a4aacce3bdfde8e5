"""Indexing, assignment and ``flat``."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from types import EllipsisType, NoneType
from typing import Any, Generic

import numpy as np

from .._runtime.core import ArrayLike, baseclass, core, runtime
from .._runtime.dtypes import DTypeLike, int64
from .._runtime.errors import warn_of_cast, warn_user
from .._runtime.guard import implicit_transfer
from .base import AnyArray, ArrayBase
from .convert import as_class, to_array
from .lists import is_nesting
from .operands import coerce, guard_nested, operand
from .transfer import HostArray, for_numpy, refuse_masked

_BASIC = frozenset({int, slice, NoneType, EllipsisType})


def _item(item: Any, array: ArrayBase) -> object:
    if type(item) in _BASIC or isinstance(item, ArrayBase):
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


def integer_array(item: ArrayLike, array: ArrayBase) -> Any:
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
    return coerce(host, array) if not is_literal else to_array(host, device=array.device)


def as_key(key: Any, array: ArrayBase) -> object:
    return [_item(item, array) for item in key] if isinstance(key, tuple) else _item(key, array)


def get_item(array: AnyArray, key: Any) -> AnyArray:
    found = core.index(array, key if type(key) in _BASIC else as_key(key, array))
    if found.ndim == 0:
        items = key if isinstance(key, tuple) else (key,)
        if type(key) is int or EllipsisType not in map(type, items):
            found._is_scalar = True
            return found
    return core.copy(found, "C") if array._is_scalar else found


def assignable(value: ArrayLike, array: ArrayBase) -> object:
    """Return what is assigned to an array as the core takes it."""
    if isinstance(value, ArrayBase | np.generic):
        warn_of_cast(value.dtype, array.dtype)
        if isinstance(value, np.complexfloating) and array.dtype.kind in "iuf":
            value = value.real
        return operand(value)
    if isinstance(value, int | float | complex):
        return value
    if is_nesting(value):
        guard_nested(value)
    elif not isinstance(value, range):
        size = getattr(value, "nbytes", 0)
        implicit_transfer("a host array is assigned", size, "call nd.asarray to allow it")
    return to_array(value, array.dtype, array.device)


def set_item(array: ArrayBase, key: Any, value: ArrayLike) -> None:
    runtime.set_index(array, as_key(key, array), assignable(value, array))


def as_indices(indices: ArrayLike, x: ArrayBase) -> Any:
    found = indices if isinstance(indices, ArrayBase) else integer_array(indices, x)
    if found is None:
        raise TypeError("the indices must be integers")
    return found


class Flat(Generic[AnyArray]):
    """An array's elements in C order, to iterate over, read and write."""

    __slots__ = ("_position", "base")

    def __init__(self, base: AnyArray) -> None:
        self.base: Any = base
        self._position = 0

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Iterator[AnyArray]:
        return self

    def __next__(self) -> Any:
        if self._position == self.base.size:
            raise StopIteration
        self._position += 1
        return self[self._position - 1]

    def _unravel(self, position: int) -> tuple[int, ...]:
        size = self.base.size
        if not -size <= position < size:
            raise IndexError(f"index {position} is out of bounds for size {size}")
        return tuple(map(int, np.unravel_index(position % size, self.base.shape)))

    def _only_item(self, key: Any) -> Any:
        """Check an index, which has one axis to select from and cannot add any."""
        items = key if isinstance(key, tuple) else (key,)
        if len(items) > 1:
            raise IndexError(
                f"too many indices: flat is 1-dimensional, but {len(items)} were given"
            )
        if items and (items[0] is None or isinstance(items[0], np.bool_)):
            raise IndexError(f"{items[0]!r} is not a valid index of flat")
        item: Any = _item(items[0], self.base) if items else ...
        if getattr(item, "ndim", 1) == 0 and item.dtype.kind in "biu":
            item = item.item()
        if type(item) is bool:
            warn_user("a 0-d boolean index of flat is deprecated in NumPy", DeprecationWarning)
            return 0 if item else slice(0)
        return item

    def _locate(self, key: Any) -> tuple[Any, Any]:
        """Return a view of the array, and the index in it that selects what a flat one does."""
        base, item = self.base, self._only_item(key)
        if type(item) is int:
            return base, self._unravel(item)
        if base.ndim < 2 or base.flags.c_contiguous:
            return baseclass.reshape(base, -1), item
        if not isinstance(item, ArrayBase):
            span = range(base.size)[slice(None) if item is ... else item]
            item = baseclass.arange(base._device_number, span.start, span.stop, span.step, int64)
        elif item.dtype.kind not in "iu":
            if item.shape != (base.size,):
                raise IndexError(f"a mask of flat needs shape ({base.size},), not {item.shape}")
            return base, baseclass.reshape(item, base.shape)
        rest, indices = baseclass.astype(item, int64), []
        for extent in base.shape[:0:-1]:
            rest, index = divmod(rest, extent)
            indices.append(index)
        return base, (rest, *reversed(indices))

    def __getitem__(self, key: Any) -> Any:
        view, index = self._locate(key)
        found = view[index]
        if found.ndim == 0:
            return found
        return as_class(baseclass.copy(found, "C"), type(self.base), self.base)

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        if isinstance(key, tuple) and not key:
            raise IndexError("flat cannot be assigned at (): use [...] for every element")
        view, index = self._locate(key)
        values = assignable(value, view)
        if isinstance(values, ArrayBase) and values.size != 1 and (selected := view[index]).ndim:
            # As in NumPy, too few values repeat, and extra ones are ignored.
            if values.size == 0:
                return
            values = baseclass.tile(baseclass.reshape(values, -1), -(-selected.size // values.size))
            values = values[: selected.size].reshape(selected.shape)
        runtime.set_index(view, index, values)

    def __eq__(self, other: object) -> Any:
        return self.base.ravel() == (other.copy() if isinstance(other, Flat) else other)

    def __ne__(self, other: object) -> Any:
        return self.base.ravel() != (other.copy() if isinstance(other, Flat) else other)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return for_numpy(self.base.ravel(), dtype, copy)

    def copy(self) -> Any:
        """Return the elements as a new vector."""
        return self.base.flatten()
