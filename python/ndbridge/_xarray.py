"""Has xarray index our arrays as it does NumPy's.

Its adapter for Array API arrays writes ``x[[0, 1], [0, 1]] = v`` to two cells where
xarray means four, and refuses pointwise indices. Its adapter for arrays that follow
NumPy's rules does both right, but xarray offers no way to ask for it.

It also takes only NumPy's 0-d arrays for integers, and hands any other to pandas, which fails.
"""

from __future__ import annotations

import functools
from typing import Any

from ._array import Array
from ._runtime.patching import find_private, patch

_STANDARD = "xarray.core.indexing.ArrayApiIndexingAdapter"
_NUMPY_LIKE = "xarray.core.indexing.NdArrayLikeIndexingAdapter"
_CONSEQUENCE = "xarray may read or write the wrong cells when an index holds several arrays"
_KEY = "xarray.Variable._item_key_to_tuple"


@functools.cache
def correct_xarray() -> None:
    """Reroute our arrays, and no others."""
    for name in ("_oindex_set", "_vindex_get", "_vindex_set"):
        if find_private(f"{_NUMPY_LIKE}.{name}", _CONSEQUENCE):
            patch(f"{_STANDARD}.{name}", _CONSEQUENCE, _reroute)
    patch(_KEY, "the result of argmax cannot index a coordinate", _read_positions)


def _read_positions(original: Any, variable: Any, key: Any) -> Any:
    found = original(variable, key)
    return tuple(map(_position, found)) if isinstance(found, tuple) else _position(found)


def _position(item: Any) -> Any:
    data = getattr(item, "_data", item)  # A Variable's, which reading .data might load.
    return data.item() if isinstance(data, Array) and data.ndim == 0 else item


def _reroute(original: Any, adapter: Any, *args: Any) -> Any:
    if isinstance(adapter.array, Array):
        numpy_like = find_private(_NUMPY_LIKE, _CONSEQUENCE)
        return getattr(numpy_like(adapter.array), original.__name__)(*args)
    return original(adapter, *args)
