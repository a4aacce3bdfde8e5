"""NumPy's everyday methods, with NumPy's signatures."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from . import _indexing, _manipulation, _products, _searching, _statistics
from . import _operations as op
from ._convert import coerce, operand
from ._core import Array, ArrayLike, Axes, Order, as_scalar, ask, core, plain
from ._creation import as_shape
from ._data_types import result_type
from ._dtypes import DTypeLike
from ._operators import Operators
from ._out import deliver
from ._statistics import converted
from ._transfer import check_order


class Methods(Operators):
    """The part of Array that computes and rearranges, as numpy.ndarray's methods do."""

    __slots__ = ()

    def sum(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Array:
        """Add the elements over axes."""
        return deliver(
            _statistics.sum(self, axis, _working(dtype, self, out), keepdims=keepdims), out
        )

    def prod(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Array:
        """Multiply the elements over axes."""
        return deliver(
            _statistics.prod(self, axis, _working(dtype, self, out), keepdims=keepdims), out
        )

    def mean(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Array:
        """Average the elements over axes."""
        result = _statistics.mean(converted(self, dtype), axis, keepdims=keepdims)
        return deliver(converted(result, dtype), out)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Array:
        """Return the variance over axes, dividing by the count less ddof."""
        result = _statistics.var(_widened(self, dtype), axis, correction=ddof, keepdims=keepdims)
        return deliver(converted(result, dtype), out)

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Array:
        """Return the standard deviation over axes."""
        result = _statistics.std(_widened(self, dtype), axis, correction=ddof, keepdims=keepdims)
        return deliver(converted(result, dtype), out)

    def min(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
        """Return the least element over axes."""
        return deliver(_statistics.min(self, axis, keepdims=keepdims), out)

    def max(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
        """Return the greatest element over axes."""
        return deliver(_statistics.max(self, axis, keepdims=keepdims), out)

    def all(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
        """Say whether every element over axes is true."""
        return _statistics.all(self, axis, out=out, keepdims=keepdims)

    def any(self, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
        """Say whether some element over axes is true."""
        return _statistics.any(self, axis, out=out, keepdims=keepdims)

    def argmin(self, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Array:
        """Return the position of the first least element."""
        return deliver(_searching.argmin(self, axis, keepdims=keepdims), out)

    def argmax(self, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Array:
        """Return the position of the first greatest element."""
        return deliver(_searching.argmax(self, axis, keepdims=keepdims), out)

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Return the running sums along an axis, or of the flattened array."""
        x = self.ravel() if axis is None else self
        return deliver(_statistics.cumulative_sum(x, axis=axis, dtype=_working(dtype, x, out)), out)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Return the running products along an axis, or of the flattened array."""
        x = self.ravel() if axis is None else self
        return deliver(
            _statistics.cumulative_prod(x, axis=axis, dtype=_working(dtype, x, out)), out
        )

    def clip(
        self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: Any = None
    ) -> Array:
        """Limit the elements to a range, in the common dtype of the array and the bounds."""
        bounds = (None if bound is None else operand(bound, self) for bound in (min, max))
        return deliver(core.clip(self, *bounds), out, broadcasts=True)

    def round(self, decimals: int = 0, out: Any = None) -> Array:
        """Round to a number of decimals, with halves to even."""
        return deliver(_round(coerce(self), operator.index(decimals)), out)

    def conj(self) -> Array:
        """Return the complex conjugate."""
        return (
            core.apply(op.CONJ, self) if self.dtype.kind == "c" else core.astype(self, self.dtype)
        )

    conjugate = conj

    def dot(self, b: ArrayLike, out: Any = None) -> Array:
        """Return NumPy's dot product."""
        return _products.dot(coerce(self), b, out)

    def nonzero(self) -> tuple[Array, ...]:
        """Return, for each axis, the indices of the elements that are not zero."""
        return _searching.nonzero(self)

    def take(
        self, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: str = "raise"
    ) -> Array:
        """Select elements along an axis. Indices out of range raise, "wrap" or "clip"."""
        if mode not in ("raise", "wrap", "clip"):
            raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
        if mode != "raise":
            extent = self.size if axis is None else core.moveaxis(self, axis, 0).shape[0]
            indices = converted(_indexing.as_indices(indices, coerce(self)), np.int64)
            indices = indices % extent if mode == "wrap" else indices.clip(0, extent - 1)
        return deliver(_indexing.take(self, indices, axis=axis), out)

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> Array:
        """Repeat each element along an axis, or those of the flattened array."""
        return _manipulation.repeat(self, repeats, axis)

    def argsort(
        self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> Array:
        """Return the positions that would sort the array. Every kind of sort is stable."""
        return _searching.argsort(self, axis)

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place along an axis."""
        ask.assign(self, core.sort(self, axis, False))

    def fill(self, value: ArrayLike) -> None:
        """Set every element to one value."""
        values = _indexing.assignable(value, coerce(self))
        if isinstance(values, Array) and values.ndim:
            raise ValueError(f"fill takes one value, not an array of shape {values.shape}")
        ask.assign(self, values)

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> Array:
        """Give the elements another shape: as a view where possible."""
        if not shape:
            raise TypeError("reshape needs a shape")
        extents = as_shape(shape[0]) if len(shape) == 1 else shape
        checked = check_order(order, "C", "ACF")
        if checked == "F" or (checked == "A" and ask.flags(self)[:2] == (False, True)):
            return _manipulation.reshape(self.T, extents[::-1], copy=copy).T
        return _manipulation.reshape(self, extents, copy=copy)

    def ravel(self, order: Order = "C") -> Array:
        """Return the elements as a contiguous vector: a view if they already are one."""
        x = self._in_order(order)
        return core.reshape(x if ask.flags(x)[0] else core.copy(x, "C"), -1)

    def flatten(self, order: Order = "C") -> Array:
        """Return a copy of the elements as a vector."""
        return core.reshape(core.copy(self._in_order(order), "C"), -1)

    def _in_order(self, order: Order) -> Methods:
        checked = check_order(order, "C")
        return self if checked == "C" else core.transpose(self, ask.memory_order(self, checked))

    def squeeze(self, axis: Axes = None) -> Array:
        """View the array without axes of one element."""
        return core.squeeze(self, axis)

    def transpose(self, *axes: Any) -> Array:
        """View the array with its axes in another order, or reversed."""
        if len(axes) == 1:
            return core.transpose(self, None if axes[0] is None else as_shape(axes[0]))
        return core.transpose(self, axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """View the array with two axes exchanged."""
        return core.swapaxes(self, axis1, axis2)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """Return a read-only view of a diagonal of two axes."""
        return core.diagonal(core.moveaxis(self, (axis1, axis2), (-2, -1)), offset)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return core.transpose(self, None)

    @property
    def mT(self) -> Array:
        """A view with the last two axes exchanged."""
        return _products.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return core.real_view(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        plain.real_view(self)[...] = value

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts, or read-only zeros if there are none."""
        if self.dtype.kind == "c":
            return core.imag_view(self)
        zeros = as_scalar(core.apply(op.IMAG, self), self._is_scalar)
        zeros.flags.writeable = False
        return zeros

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        plain.imag_view(self)[...] = value

    @property
    def flat(self) -> _indexing.Flat:
        """The elements in C order, to iterate over, read and write."""
        return _indexing.Flat(coerce(self))

    @flat.setter
    def flat(self, value: ArrayLike) -> None:
        self.flat[...] = value


def _working(dtype: DTypeLike | None, x: Methods, out: Any) -> DTypeLike | None:
    """Return the dtype to accumulate in, which in NumPy a wider output decides."""
    if dtype is None and isinstance(out, Array | np.ndarray) and out.dtype.kind in "fc":
        return result_type(x, out)
    return dtype


def _widened(x: Methods, dtype: DTypeLike | None) -> Array:
    return converted(x, None if dtype is None or x.dtype.kind == "c" else dtype)


def _round(x: Array, decimals: int) -> Array:
    whole = x.dtype.kind in "biu"
    if decimals == 0 or (whole and decimals > 0):
        return core.apply(op.ROUND, x)
    if x.dtype.kind == "c":
        rounded = core.copy(x, "K")
        rounded.real, rounded.imag = _round(x.real, decimals), _round(x.imag, decimals)
        return rounded
    scale = 10.0 ** abs(decimals) if abs(decimals) < 309 else np.inf
    if decimals > 0:
        return core.apply(op.ROUND, x * scale) / scale
    return converted(core.apply(op.ROUND, x / scale) * scale, x.dtype)
