"""Looks through nested lists for what NumPy would misread, or never finish reading."""

import array
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from .._runtime.dtypes import require_numbers
from .base import ArrayBase
from .transfer import refuse_masked

_MAX_RANK = 64
# Lists that repeat one row can stand for more elements than any memory holds.
_MAX_ELEMENTS = 2**40
_NUMBERS = frozenset((bool, int, float, complex))
_NO_NUMBERS = (str, bytes, type(None))
# Sequences that NumPy does not read item by item, or that hold only integers.
_FLAT = (str, bytes, bytearray, memoryview, array.array, range)


class Contents(NamedTuple):
    #: The first ndbridge array, if there is one.
    device_array: ArrayBase | None = None
    #: Whether there is a NumPy array or scalar, whose dtype is its own.
    has_numpy_data: bool = False
    #: The size of the NumPy arrays that have an axis.
    host_bytes: int = 0


def is_nesting(item: object) -> TypeGuard[Sequence[Any]]:
    """Say whether NumPy reads something as it reads a list."""
    return isinstance(item, list | tuple) or (
        not hasattr(item, "__array__")
        and isinstance(item, Sequence)
        and not isinstance(item, _FLAT)
    )


def scan_lists(items: Sequence[Any]) -> Contents:
    """Check nested lists, a level at a time."""
    device_array, has_numpy_data, host_bytes = None, False, 0
    rows = [items]
    for extent in _leading_shape(items):
        if set(map(len, rows)) != {extent}:
            raise ValueError("the lists are ragged: those of one level differ in length")
        types = set(map(type, chain.from_iterable(rows)))
        if types <= _NUMBERS:
            break
        level = list(chain.from_iterable(rows))
        if types <= {list, tuple}:
            rows = level
            continue
        rows = []
        for item in level:
            if isinstance(item, ArrayBase):
                device_array = item if device_array is None else device_array
            elif isinstance(item, np.ndarray | np.generic):
                refuse_masked(item)
                require_numbers(item.dtype)
                has_numpy_data = True
                host_bytes += item.nbytes if item.ndim else 0
            elif is_nesting(item):
                rows.append(item)
            elif isinstance(item, _NO_NUMBERS):
                require_numbers(np.asarray(item).dtype)
        if not rows:
            break
    else:
        raise ValueError("the lists are ragged: some are nested more deeply than the first")
    return Contents(device_array, has_numpy_data, host_bytes)


def _leading_shape(item: Any) -> list[int]:
    """Return the shape that the first item of each level implies."""
    shape: list[int] = []
    while type(item) not in _NUMBERS and is_nesting(item):
        if len(shape) == _MAX_RANK:
            raise ValueError(
                f"the lists contain themselves, or exceed the limit of {_MAX_RANK} dimensions"
            )
        shape.append(len(item))
        item = item[0] if len(item) else 0
    if math.prod(filter(None, shape)) > _MAX_ELEMENTS:
        raise MemoryError(f"lists of shape {tuple(shape)} exceed the limit of 2**40 elements")
    if type(item) not in _NUMBERS:
        shape += item.shape if isinstance(item, ArrayBase) else np.shape(item)
    return shape
