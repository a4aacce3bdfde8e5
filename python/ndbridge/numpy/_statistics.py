"""Quantiles, partitions, covariances, interpolation and the correlation of signals."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _api as xp
from .._array import Array, baseclass, coerce, core, write_out
from .._array.shapes import flat_if_no_axis
from .._array.transfer import asnumpy
from .._runtime.core import ArrayLike, Axes
from .._runtime.device import narrow
from .._runtime.dtypes import DTypeLike
from ._arguments import has_kind, is_scalar
from ._table import Implementation, implements, register, require
from ._views import with_rank

# In the order of statistics.QuantileMethod and statistics.Overlap.
_METHODS = (
    *("linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen"),
    *("weibull", "median_unbiased", "normal_unbiased", "nearest", "lower", "higher"),
    *("inverted_cdf", "closest_observation"),
)
_MODES = ("full", "same", "valid")


def _quantile(name: str, whole: int) -> Implementation:
    def quantile(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        x = coerce(a)
        q = q.numpy() if isinstance(q, Array) else q
        require(x.size and np.size(q) and x.dtype.kind in "iuf", "these elements or fractions")
        require(np.asarray(q).dtype.kind in "biuf", "fractions of this type")
        # NumPy checks q and the method, and gives the dtype, which depends on its version.
        model = getattr(np, name)(np.zeros(1, x.dtype), q, method=method)
        dtype = narrow(model.dtype, x.device)
        axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
        fractions = (np.asarray(q, float) / whole).ravel().tolist()
        compute = baseclass.nanquantiles if name.startswith("nan") else baseclass.quantiles
        source = x.astype(dtype, copy=False) if x.dtype.kind == "f" else x
        found = compute(source[..., None], fractions, _METHODS.index(method), (*axes, x.ndim))
        kept = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes]
        return write_out(found.astype(dtype, copy=False).reshape((*model.shape, *kept)), out)

    quantile.__doc__ = f"""Return the values below which q parts in {whole} of the elements lie.

    >>> float(np.{name}([1, 2, 3, 5], {whole / 2}))
    2.5
    """
    return quantile


def _ranks(kth: ArrayLike, x: Array, axis: int | None, kind: str, order: Any) -> list[int]:
    require(kind == "introselect" and order is None, "this kind= or order=")
    ranks = asnumpy(kth)
    require(ranks.dtype.kind in "iu" and ranks.ndim <= 1 and x.size and x.ndim, "these arguments")
    length = x.size if axis is None else xp.moveaxis(x, axis, 0).shape[0]
    if any(not -length <= rank < length for rank in ranks.ravel().tolist()):
        raise ValueError(f"kth(={kth}) out of bounds ({length})")
    return [rank % length for rank in ranks.ravel().tolist()]


@implements
def partition(
    a: Array, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> Array:
    """Put the kth elements where a sort would, with no greater one before them.

    >>> int(np.partition([7, 1, 5, 3], 1)[1])
    3
    """
    ranks = _ranks(kth, a, axis, kind, order)
    x, along = flat_if_no_axis(a, axis)
    return core.partition(x, ranks, along)


@implements
def argpartition(
    a: Array, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> Array:
    """Return positions that would partition the array.

    >>> int(np.argpartition([7, 1, 5, 3], 1)[1])
    3
    """
    ranks = _ranks(kth, a, axis, kind, order)
    x, along = flat_if_no_axis(a, axis)
    return core.argpartition(x, ranks, along)


def _variables(m: ArrayLike, y: ArrayLike, rowvar: bool, dtype: DTypeLike | None) -> Array:
    """Stack the variables as the rows of a matrix."""
    parts = [coerce(x) for x in (m, y) if x is not None]
    require(all(x.ndim <= 2 and x.size for x in parts), "arrays that are empty, or not matrices")
    # NumPy's versions differ on whether a single row is transposed.
    require(rowvar or all(x.ndim < 2 or len(x) > 1 for x in parts), "rowvar=False for one row")
    common = xp.result_type(*parts, narrow(xp.float64, parts[0].device)) if dtype is None else dtype
    require(np.dtype(common).kind in "fc", "this dtype=")
    rows = [with_rank(x if rowvar else x.T, 2).astype(common, copy=False) for x in parts]
    return rows[0] if len(rows) == 1 else xp.concat(rows)


@implements
def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Return the covariances of some variables, each a row of observations.

    >>> np.cov([[0, 1, 2], [2, 1, 0]]).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    require(ddof is None or ddof == int(ddof), "a fraction as ddof=")
    x, lost = _variables(m, y, rowvar, dtype), float(not bias if ddof is None else ddof)
    if fweights is None and aweights is None:
        return baseclass.cov(x, lost).squeeze()
    counts, weights = (
        xp.ones(x.shape[1], xp.int64) if w is None else coerce(w) for w in (fweights, aweights)
    )
    require(counts.shape == weights.shape == x.shape[1:], "weights of this shape")
    require(has_kind([counts, weights], "biuf") and xp.all(counts % 1 == 0), "these weights")
    if not xp.any(counts * weights):
        raise ZeroDivisionError("cov: the weights sum to zero")
    return baseclass.weighted_cov(x, counts, weights, lost).squeeze()


@implements
def corrcoef(
    x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Return Pearson's correlation coefficients of some variables.

    >>> np.corrcoef([0, 1, 2], [4, 2, 0]).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    return baseclass.corrcoef(_variables(x, y, rowvar, dtype)).squeeze()


@implements
def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: float | None = None,
    right: float | None = None,
    period: float | None = None,
) -> Array:
    """Evaluate at x the line through the points (xp, fp), whose xp ascend.

    >>> np.interp([0.5, 9], [0, 1], [10, 20]).tolist()
    [15.0, 20.0]
    """
    at, xs, ys = coerce(x), coerce(xp), coerce(fp)
    require(has_kind([at, xs, ys], "biuf"), "complex numbers")
    require(all(v is None or is_scalar(v, "iuf") for v in (left, right, period)), "these options")
    if period is None:
        return baseclass.interp(at, xs, ys, *(v if v is None else float(v) for v in (left, right)))
    return _periodic(at, xs, ys, abs(float(period)))


def _periodic(at: Array, xs: Array, ys: Array, period: float) -> Array:
    require(0 < period < math.inf and xs.ndim == 1 and xs.shape == ys.shape, "these arguments")
    at, xs = (v.astype(narrow(xp.float64, at.device)) % period for v in (at, xs))
    order = xs.argsort()
    xs, ys = xs[order], ys[order]
    around = xp.concat([xs[-1:] - period, xs, xs[:1] + period])
    return baseclass.interp(at, around, xp.concat([ys[-1:], ys, ys[:1]]), None, None)


def _mode(mode: Any) -> int:
    require(isinstance(mode, str) and mode in _MODES, f"mode={mode!r}")
    return _MODES.index(mode)


@implements
def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """Return the convolution of two vectors.

    >>> np.convolve([1, 2, 3], [1, -1]).tolist()
    [1, 1, 1, -3]
    """
    return baseclass.convolve(with_rank(a, 1), with_rank(v, 1), _mode(mode))


@implements
def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """Return the sums of a[i + k] times the conjugate of v[i], for each shift k.

    >>> np.correlate([1, 2, 3], [1, -1]).tolist()
    [-1, -1]
    """
    return baseclass.correlate(coerce(a), coerce(v), _mode(mode))


for _name, _whole in (("quantile", 1), ("percentile", 100)):
    register(np, **{name: _quantile(name, _whole) for name in (_name, f"nan{_name}")})
