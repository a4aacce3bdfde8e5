"""``ufunc.at``: on the device, or else with only the elements that few indices select on the host.

NumPy's own loop runs there, so every ufunc works.
"""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce
from .._array.indexing import as_key
from .._array.transfer import HostArray, download
from .._host.fallback import arrays_in, check_fallback, map_leaves
from .._runtime import operations as op
from .._runtime.core import runtime
from .._runtime.guard import transfer_guard
from .._runtime.profiling import host_work
from ._table import require

#: The operation with which the core does ``at``, for each ufunc that has one.
IN_PLACE: dict[np.ufunc, int] = {
    np.add: op.ADD,
    np.maximum: op.MAXIMUM,
    np.minimum: op.MINIMUM,
    np.multiply: op.MULTIPLY,
    np.subtract: op.ADD,
}

# Finding the repeats among indices costs about as much as copying this many times more elements.
_ELEMENTS_PER_INDEX = 64


def at_on_device(ufunc: np.ufunc, target: Any, key: Any, *values: Any) -> None:
    require(ufunc in IN_PLACE and len(values) == 1, "this method of the ufunc")
    require(isinstance(target, Array), "a host array as the destination")
    (given,) = values
    operand = given if type(given) in (int, float, complex) else coerce(given)
    # NumPy computes in the common dtype, and converts after each step.
    require(xp.result_type(target, operand) == target.dtype, "values of a wider dtype")
    require(ufunc is not np.subtract or target.dtype != xp.bool, "bools")
    if type(operand) is int and target.dtype.kind in "iu":
        require(np.iinfo(target.dtype).min <= operand <= np.iinfo(target.dtype).max, "this value")
    operand = (
        xp.asarray(operand, target.dtype)
        if isinstance(operand, Array)
        else xp.full((), operand, target.dtype)
    )
    signed = -operand if ufunc is np.subtract else operand
    runtime.apply_at(target, IN_PLACE[ufunc], as_key(key, target), signed)


def is_sparse(target: object, key: Any) -> bool:
    """Say whether selecting elements is cheaper than copying the whole array."""
    if not isinstance(target, Array):
        return False
    counts = (len(x) if isinstance(x, list | range) else getattr(x, "size", 1) for x in _items(key))
    return max(counts, default=1) * _ELEMENTS_PER_INDEX <= target.size


def apply_at(name: str, ufunc: np.ufunc, target: Array, key: Any, *values: Any) -> None:
    items = _items(_on_host(key))
    np.broadcast_to(False, target.shape)[items]  # NumPy checks the index.
    distinct, inverse = _without_repeats(list(map(_as_array, items)), target.shape)
    with transfer_guard("allow"):
        selected = target[distinct]
    check_fallback(name, arrays_in((selected, key, values)))
    host = download(selected)
    with host_work(name, host.nbytes):
        ufunc.at(host, inverse, *_on_host(values))
    with transfer_guard("allow"):
        target[distinct] = host


def _items(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _on_host(given: Any) -> Any:
    return map_leaves(lambda x: download(x) if isinstance(x, Array) else x, given)


def _as_array(item: Any) -> Any:
    """Turn an item of an index into an array, unless it is a slice, None or an ellipsis."""
    return item if item is None or item is ... or isinstance(item, slice) else np.asarray(item)


def _without_repeats(
    items: list[Any], shape: tuple[int, ...]
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Split an index into one that selects each element once, and one into that selection."""
    places = [i for i, item in enumerate(items) if isinstance(item, np.ndarray)]
    if not places:
        return (True, *items), (0,)
    spans = [_span(item) for item in items]
    skipped = len(shape) - sum(spans)  # by the ellipsis
    coordinates: list[HostArray] = []
    extents: list[int] = []
    axis = 0
    for item, span in zip(items, spans, strict=True):
        if isinstance(item, np.ndarray):
            coordinates += _coordinates(item)
            extents += shape[axis : axis + span] or (1,)
        axis += skipped if item is ... else span
    extents = [max(extent, 1) for extent in extents]
    flat = np.ravel_multi_index(tuple(coordinates), extents, "wrap")
    unique, inverse = np.unique(flat, return_inverse=True)
    columns = iter(np.unravel_index(unique, extents))
    distinct: list[Any] = []
    for item, span in zip(items, spans, strict=True):
        if not isinstance(item, np.ndarray):
            distinct.append(item)
        elif span:
            distinct += islice(columns, span)
        else:
            next(columns)
            distinct.append(bool(item))
    # Arrays that stand together keep their place in the selection, and others go first.
    together = places[-1] - places[0] == len(places) - 1
    before = sum(skipped if item is ... else 1 for item in items[: places[0]]) if together else 0
    return tuple(distinct), (*[slice(None)] * before, inverse.reshape(np.shape(flat)))


def _span(item: Any) -> int:
    """Count the axes that an item indexes."""
    if isinstance(item, np.ndarray) and item.dtype == bool:
        return item.ndim
    return int(item is not None and item is not ...)


def _coordinates(item: HostArray) -> tuple[HostArray, ...]:
    return np.atleast_1d(item).nonzero() if item.dtype == bool else (item.astype(np.intp),)
