"""Histograms. NumPy chooses the edges, from the least and greatest values, and the core counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, baseclass, coerce, coerce_all, core
from .._runtime.core import ArrayLike
from .._runtime.device import narrow
from ._arguments import is_scalar
from ._table import implements, require


def _real(given: ArrayLike) -> Array:
    x = coerce(given)
    require(x.dtype.kind in "iuf", "bools or complex numbers")
    return x


def _extremes(x: Array, span: Any) -> Any:
    """Return a short host array for which NumPy chooses the edges that it would for x."""
    if span is not None or x.size == 0:
        return np.empty(0, x.dtype)
    return xp.stack([x.min(), x.max()]).numpy()


def _span(span: Any) -> Any:
    return None if span is None else [x.numpy()[()] if isinstance(x, Array) else x for x in span]


def _uploaded(edges: Any, beside: Array) -> Array:
    return xp.asarray(edges, narrow(edges.dtype, beside.device))


def _given_edges(bins: ArrayLike) -> Array:
    edges = _real(bins)
    require(edges.ndim == 1 and edges.size > 1, "these edges")
    return edges


def _edges(x: Array, bins: Any, span: Any) -> Array:
    require(not isinstance(bins, str), "estimating the number of bins")
    if not is_scalar(bins, "iu"):
        return _given_edges(bins)
    return _uploaded(np.histogram_bin_edges(_extremes(x, span), int(bins), _span(span)), x)


@implements
def histogram_bin_edges(a: ArrayLike, bins: Any = 10, range: Any = None) -> Array:
    require(is_scalar(bins, "iu"), "bins= that is not a number")
    return _edges(_real(a), bins, range)


@implements
def histogram(
    a: ArrayLike, bins: Any = 10, range: Any = None, density: Any = None, weights: ArrayLike = None
) -> tuple[Array, Array]:
    """Count the elements in each bin, and return the counts and the edges.

    >>> np.histogram([1, 2, 2, 4], bins=3)[0].tolist()
    [1, 2, 1]
    """
    x = _real(a)
    edges = _edges(x, bins, range)
    if weights is None:
        counts = baseclass.histogram([x], [edges])
    else:
        added = coerce(weights)
        require(added.dtype != xp.bool, "bools as weights")
        counts = baseclass.weighted_histogram([x], [edges], added).astype(added.dtype, copy=False)
    if density:
        counts = counts / xp.diff(edges).astype(narrow(xp.float64, x.device)) / counts.sum()
    return counts, edges


@implements
def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: ArrayLike = None,
) -> tuple[Array, list[Array]]:
    """Count the points in each cell. They are a matrix's rows, or a sequence of coordinates.

    >>> np.histogramdd([[0, 1, 1], [0, 0, 1]], bins=2)[0].tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    if isinstance(sample, list | tuple) and sample and np.ndim(sample[0]):
        columns = coerce_all(sample)
        common = xp.result_type(*columns)
        columns = [column.astype(common, copy=False) for column in columns]
    else:
        points = coerce(sample)
        columns = list(xp.unstack(points, axis=1)) if points.ndim == 2 else [points]
    require(columns and all(_real(x).ndim == 1 for x in columns), "this sample")
    each = [bins] * len(columns) if is_scalar(bins, "iu") else bins
    spans = [None] * len(columns) if range is None else range
    require(hasattr(each, "__len__") and len(each) == len(spans) == len(columns), "these bins")
    edges = [
        _uploaded(np.histogramdd([_extremes(x, span)], int(n), [_span(span)])[1][0], x)
        if is_scalar(n, "iu")
        else _given_edges(n)
        for x, n, span in zip(columns, each, spans, strict=True)
    ]
    widest = narrow(xp.float64, columns[0].device)
    if weights is None:
        counts = baseclass.histogram(columns, edges).astype(widest)
    else:
        counts = baseclass.weighted_histogram(columns, edges, _real(weights).astype(widest))
    if density:
        total = counts.sum()
        for axis, along in enumerate(edges, 1):
            counts = counts / xp.diff(along).reshape(-1, *[1] * (len(edges) - axis))
        counts = counts / total
    return counts, edges


@implements
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: Any = None,
    weights: ArrayLike = None,
) -> tuple[Array, ...]:
    """Count the points in each cell of a plane, and return the counts and both axes' edges.

    >>> np.histogram2d([0, 1, 1], [0, 0, 1], bins=[2, 1])[0].tolist()
    [[1.0], [2.0]]
    """
    if not is_scalar(bins, "iuf") and len(bins) > 2:
        bins = [bins, bins]
    counts, edges = histogramdd(coerce_all([x, y]), bins, range, density, weights)
    return counts, *edges


@implements
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """Return the number of the bin that holds each element.

    >>> np.digitize([0.5, 1, 3], [1, 2]).tolist()
    [0, 1, 2]
    """
    return core.digitize(_real(x), _real(bins), bool(right))
