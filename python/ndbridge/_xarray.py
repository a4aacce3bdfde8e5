"""Has xarray index our arrays as it does NumPy's.

Its adapter for Array API arrays writes ``x[[0, 1], [0, 1]] = v`` to two cells where
xarray means four, and refuses pointwise indices. Its adapter for arrays that follow
NumPy's rules does both right, but xarray offers no way to ask for it.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from ._core import Array

_REROUTED = ("_oindex_set", "_vindex_get", "_vindex_set")


def correct_indexing() -> None:
    """Reroute our arrays, and no others, if xarray is loaded."""
    indexing = sys.modules.get("xarray.core.indexing")
    standard = getattr(indexing, "ArrayApiIndexingAdapter", None)
    numpy_like = getattr(indexing, "NdArrayLikeIndexingAdapter", None)
    if standard is not None and numpy_like is not None:
        for name in _REROUTED:
            _reroute(standard, numpy_like, name)


@functools.cache
def _reroute(standard: type, numpy_like: type, name: str) -> None:
    theirs = getattr(standard, name, None)
    if theirs is None:
        return

    def method(adapter: Any, *args: Any) -> Any:
        if isinstance(adapter.array, Array):
            return getattr(numpy_like(adapter.array), name)(*args)
        return theirs(adapter, *args)

    setattr(standard, name, method)


class CorrectingLookup:
    """Wraps ``__array_namespace__``, which xarray looks up just before it picks an adapter.

    xarray has no entry point for arrays, and may be imported after ndbridge.
    """

    def __init__(self, method: Any) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        correct_indexing()
        return self._method.__get__(instance, owner)
