"""Sorting, searching, counting, and the statistics that come from a sort."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce, core, write_out
from .._array.reductions import reduce
from .._array.shapes import as_shape
from .._runtime.core import ArrayLike, Axes, Shape
from ._joining import concatenate
from ._table import Implementation, implements, register, require


def _sorter(function: Implementation) -> Implementation:
    def run(
        a: Array,
        axis: int | None = -1,
        kind: Any = None,
        order: Any = None,
        *,
        stable: Any = None,
    ) -> Any:
        np.sort([], kind=kind, order=order, stable=stable)  # Checks them. Every sort is stable.
        return function(a.ravel(), 0) if axis is None else function(a, axis)

    return run


def _median(function: Implementation, broadcasts: bool) -> Implementation:
    def median(
        a: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        overwrite_input: bool = False,
        keepdims: bool = False,
    ) -> Array:
        x = coerce(a)
        require(x.dtype.kind != "c", "complex numbers")
        return write_out(reduce(function, x, axis, keepdims), out, broadcasts=broadcasts)

    return median


@implements
def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    require(axis is None, "axis=")
    nans = int(xp.count_nonzero(xp.isnan(ar))) if equal_nan and ar.dtype.kind in "fc" else 0
    require(nans < 2 or ar.dtype.kind == "f", "complex NaNs")
    repeats = max(nans - 1, 0)  # The NaNs come last, and all but the first go.
    if not (return_index or return_inverse or return_counts):
        values = xp.unique_values(ar)
        return values[: values.size - repeats]
    values, index, inverse, counts = xp.unique_all(ar)
    kept = values.size - repeats
    if repeats:
        inverse, counts[kept - 1] = xp.minimum(inverse, kept - 1), nans
    extras = (
        (index[:kept], return_index),
        (inverse, return_inverse),
        (counts[:kept], return_counts),
    )
    return (values[:kept], *(extra for extra, wanted in extras if wanted))


@implements
def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    bins = coerce(x)
    require(bins.dtype.kind in "biu", "bins that are not integers")
    if weights is None:
        return core.bincount(bins, minlength)
    values = coerce(weights)
    require(values.dtype.kind != "c" and bins.size, "complex weights, or none")
    return core.bincount_weighted(bins, values, minlength)


@implements
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    require(kind in (None, "sort"), f"kind={kind!r}")
    return xp.isin(coerce(element), coerce(test_elements), invert=invert)


@implements
def argwhere(a: Array) -> Array:
    if a.ndim == 0:
        return argwhere(a[None])[:, :0]
    return xp.stack(xp.nonzero(a), 1)


@implements
def unravel_index(indices: Array, shape: Shape, order: str = "C") -> tuple[Array, ...]:
    extents = [operator.index(extent) for extent in as_shape(shape)]
    require(indices.dtype.kind in "iu" and order in ("C", "F") and extents, "these arguments")
    rest, size = indices.astype(xp.int64), math.prod(extents)
    if min(extents) < 0 or xp.any((rest < 0) | (rest >= size)):
        raise ValueError(f"unravel_index: an index is out of bounds for shape {tuple(extents)}")
    fastest_first = slice(None, None, -1 if order == "C" else 1)
    coordinates = []
    for extent in extents[fastest_first]:
        rest, coordinate = divmod(rest, extent)
        coordinates.append(coordinate)
    return tuple(coordinates[fastest_first])


@implements
def searchsorted(a: ArrayLike, v: ArrayLike, side: Any = "left", sorter: Any = None) -> Array:
    # To NumPy, a Python float here is a float64 and does not take the array's dtype.
    ascending, values = coerce(a), coerce(v)
    require("c" not in (ascending.dtype.kind, values.dtype.kind), "complex numbers")
    if sorter is not None:
        sorter = coerce(sorter)
        require(sorter.dtype.kind in "iu" and sorter.shape == ascending.shape, "this sorter=")
    return xp.searchsorted(ascending, values, side, sorter)


register(
    np,
    argsort=_sorter(xp.argsort),
    flatnonzero=lambda a: xp.nonzero(a.ravel())[0],
    median=_median(core.median, broadcasts=False),
    nanmedian=_median(core.nanmedian, broadcasts=True),
    nonzero=xp.nonzero,
    sort=_sorter(xp.sort),
    union1d=lambda ar1, ar2: unique(concatenate([ar1, ar2], None)),
    unique_all=xp.unique_all,
    unique_counts=xp.unique_counts,
    unique_inverse=xp.unique_inverse,
    unique_values=xp.unique_values,
)
