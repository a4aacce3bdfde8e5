"""Refuses what could never cross: a cycle, a false length, or sharing that multiplies out."""

from __future__ import annotations

import itertools
import sys
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._runtime import shim
from ..._runtime.device import Device
from .base import Crossing, Refusal

_BUILT_IN = frozenset((list, tuple, set, frozenset, deque, dict, type({}.items())))
_CONTAINERS = (list, tuple, set, frozenset, deque, Mapping)
_BULKY = frozenset((str, bytes, bytearray, np.ndarray))  # Go may get a copy of each occurrence.
_LEAVES = _BULKY | {int, float, bool, np.float64}  # quicker to test for
_SURELY_FITS = 1 << 26


class _Size(NamedTuple):
    values: int
    bulk: int  # in bytes
    levels: int


def check_size(value: object, slack: int = 0) -> None:
    """Refuse what is beyond the limits, before any work."""
    if type(value) in _LEAVES or not isinstance(value, _CONTAINERS):
        return
    bulk = _measure(value, -slack, {}).bulk
    if bulk > _SURELY_FITS and bulk > (memory := Device("cpu").memory_bytes):
        text = f"holds {bulk} bytes, counting repeats, and the memory's limit is {memory}"
        raise Refusal(text, MemoryError)


def check_count(count: int) -> None:
    if count > shim.GUEST_MOST_VALUES:
        limit = f"the limit of {shim.GUEST_MOST_VALUES} values"
        raise Refusal(f"holds more than {limit}: pass arrays", ValueError)


def counted(collection: Collection[Any], crossing: Crossing) -> Iterable[Any]:
    """Give the items of any collection, which count towards the limit of their argument."""
    crossing.values += len(collection)
    check_count(crossing.values)
    return _items(collection)


def _items(collection: Collection[Any]) -> Collection[Any]:
    if type(collection) in _BUILT_IN:
        return collection
    check_count(length := len(collection))
    items = list(itertools.islice(collection, length + 1))
    if len(items) != length:
        raise Refusal(f"has a length of {length}, and gives another number of items", ValueError)
    return items


def _measure(value: Any, level: int, known: dict[int, tuple[_Size, Any]]) -> _Size:
    size = known[id(value)][0] if id(value) in known else None
    if level + (size.levels if size else 1) > shim.GUEST_MOST_LEVELS:
        limit = f"the limit of {shim.GUEST_MOST_LEVELS} levels"
        raise Refusal(f"contains itself, or is nested beyond {limit}", ValueError)
    if size:
        return size
    parts = _items(value)
    if isinstance(value, Mapping):
        parts = [*parts, *value.values()]
    values, bulk, levels = len(parts), 0, 0
    kinds = set(map(type, parts))
    if kinds & _BULKY:
        bulk = sum(sys.getsizeof(part) for part in parts if type(part) in _BULKY)
    if any(issubclass(kind, _CONTAINERS) for kind in kinds):
        for part in parts:
            if isinstance(part, _CONTAINERS):
                inner = _measure(part, level + 1, known)
                values, bulk = values + inner.values, bulk + inner.bulk
                levels = max(levels, inner.levels)
    check_count(values)
    size = _Size(values, bulk, levels + 1)
    known[id(value)] = size, value  # which keeps its id from being used again
    return size
