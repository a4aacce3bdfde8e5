"""``mgrid``, ``ogrid``, ``r_`` and ``c_``, which make arrays of what they are indexed with."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce
from .._array.operands import device_among
from .._host.fallback import arrays_in, run_on_host
from .._runtime.device import default_device, get_default_device, narrow
from .._runtime.errors import HostOnlyError
from ._arguments import is_number
from ._table import require
from ._views import with_rank


def _bounds(span: slice) -> tuple[Any, Any, Any]:
    start, stop, step = (
        x.numpy()[()] if isinstance(x, Array) else x for x in (span.start, span.stop, span.step)
    )
    return 0 if start is None else start, stop, 1 if step is None else step


def _range(span: slice) -> Array:
    """Make the values of a slice. An imaginary step is their number, and includes the stop."""
    start, stop, step = _bounds(span)
    if np.iscomplexobj(step):
        return xp.linspace(start, stop, int(abs(step)))
    return xp.arange(start, stop, step)


class Grid:
    """Makes coordinates from a slice for each axis: stacked and dense, or else sparse."""

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        spans = [_bounds(span) for span in ((key,) if isinstance(key, slice) else key)]
        numbers = (abs(x) if np.iscomplexobj(x) else x for span in spans for x in span)
        dtype = narrow(
            np.result_type(0, *(x for x in numbers if x is not None)), get_default_device()
        )
        if isinstance(key, slice):
            return _range(key).astype(dtype, copy=False)
        lines = []
        for axis, (start, stop, step) in enumerate(spans):
            if np.iscomplexobj(step):
                count = int(abs(step))
                step = (stop - start) / (count - 1) if count != 1 else 1
            else:
                count = math.ceil((stop - start) / step)
            line = xp.arange(count, dtype=dtype) * dtype.type(step) + dtype.type(start)
            lines.append(line.reshape(line.size, *[1] * (len(spans) - 1 - axis)))
        if self.sparse:
            return tuple(with_rank(line, len(lines)) for line in lines)
        return xp.stack(xp.broadcast_arrays(*lines))


class Joiner:
    """Joins arrays, numbers and ranges. A first string gives NumPy's "axis,rank,position"."""

    def __init__(self, name: str, *defaults: int) -> None:
        self._name, self._defaults = name, defaults

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        device = device_among(tuple(arrays_in(items)))
        try:
            with default_device(device):
                return self._join(items)
        except HostOnlyError as error:
            on_host = getattr(np, self._name).__getitem__
            return run_on_host(f"numpy.{self._name}", on_host, (key,), {}, device, error)

    def _join(self, items: tuple[Any, ...]) -> Array:
        settings = self._defaults
        if items and isinstance(items[0], str):
            require(len(items) > 1 and items[0] not in ("r", "c"), "matrices")
            given = tuple(map(int, items[0].split(",")))[:3]
            settings, items = (*given, *settings[len(given) :]), items[1:]
        axis, rank, position = settings
        parts = [
            _range(x) if isinstance(x, slice) else x if is_number(x) else coerce(x) for x in items
        ]
        dtype = xp.result_type(xp.empty(0, xp.bool), *parts)
        return xp.concat([_raised(xp.asarray(x, dtype), rank, position) for x in parts], axis)


def _raised(x: Array, rank: int, position: int) -> Array:
    """Add axes up to a rank, with the array's own starting at a position."""
    added = max(rank, 1) - x.ndim
    if added <= 0:
        return x
    before = position + added + 1 if position < 0 else position
    return x.reshape((1,) * before + x.shape + (1,) * (added - before))


mgrid, ogrid = Grid(sparse=False), Grid(sparse=True)
r_, c_ = Joiner("r_", 0, 1, -1), Joiner("c_", -1, 2, 0)
