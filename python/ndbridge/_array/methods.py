"""NumPy's everyday methods, with NumPy's signatures.

A reduction's further options, such as ``where=`` and ``initial=``, are those of NumPy's function.
"""

from __future__ import annotations

import operator
from typing import Any, Self

import numpy as np

from .._runtime import operations as op
from .._runtime.core import ArrayLike, Axes, Order, as_scalar, baseclass, core, runtime
from .._runtime.dtypes import DTypeLike
from .base import AnyArray, ArrayBase
from .indexing import Flat, as_indices, assignable
from .numpy_methods import NumPyMethods, by_numpy
from .operands import coerce, operand
from .operators import Operators
from .out import write_out
from .products import dot
from .promotion import cast_to, result_type
from .reductions import reduce, running_total, total
from .shapes import as_shape, flat_if_no_axis, reshaped
from .transfer import check_order


class Methods(Operators, NumPyMethods):
    """The part of Array that computes and rearranges, as numpy.ndarray's methods do."""

    __slots__ = ()

    def sum(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Self:
        """Add the elements over axes."""
        if options:
            return by_numpy(np.sum, self, axis, dtype, out, keepdims, **options)
        return write_out(total(core.sum, self, axis, _working(dtype, self, out), keepdims), out)

    def prod(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Self:
        """Multiply the elements over axes."""
        if options:
            return by_numpy(np.prod, self, axis, dtype, out, keepdims, **options)
        return write_out(total(core.prod, self, axis, _working(dtype, self, out), keepdims), out)

    def mean(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        **options: Any,
    ) -> Self:
        """Average the elements over axes."""
        if options:
            return by_numpy(np.mean, self, axis, dtype, out, keepdims, **options)
        result = reduce(core.mean, cast_to(self, dtype), axis, keepdims)
        return write_out(cast_to(result, dtype), out)

    def var(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        **options: Any,
    ) -> Self:
        """Return the variance over axes, dividing by the count less ddof."""
        if options:
            return by_numpy(np.var, self, axis, dtype, out, ddof, keepdims, **options)
        result = reduce(core.var, _widened(self, dtype), axis, keepdims, float(ddof))
        return write_out(cast_to(result, dtype), out)

    def std(
        self,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        **options: Any,
    ) -> Self:
        """Return the standard deviation over axes."""
        if options:
            return by_numpy(np.std, self, axis, dtype, out, ddof, keepdims, **options)
        result = reduce(core.std, _widened(self, dtype), axis, keepdims, float(ddof))
        return write_out(cast_to(result, dtype), out)

    def min(
        self, axis: Axes = None, out: Any = None, keepdims: bool = False, **options: Any
    ) -> Self:
        """Return the least element over axes."""
        if options:
            return by_numpy(np.min, self, axis, out, keepdims, **options)
        return write_out(reduce(core.min, self, axis, keepdims), out)

    def max(
        self, axis: Axes = None, out: Any = None, keepdims: bool = False, **options: Any
    ) -> Self:
        """Return the greatest element over axes."""
        if options:
            return by_numpy(np.max, self, axis, out, keepdims, **options)
        return write_out(reduce(core.max, self, axis, keepdims), out)

    def all(
        self, axis: Axes = None, out: Any = None, keepdims: bool = False, **options: Any
    ) -> Self:
        """Say whether every element over axes is true."""
        if options:
            return by_numpy(np.all, self, axis, out, keepdims, **options)
        return write_out(reduce(core.all, self, axis, keepdims), out)

    def any(
        self, axis: Axes = None, out: Any = None, keepdims: bool = False, **options: Any
    ) -> Self:
        """Say whether some element over axes is true."""
        if options:
            return by_numpy(np.any, self, axis, out, keepdims, **options)
        return write_out(reduce(core.any, self, axis, keepdims), out)

    def argmin(self, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Self:
        """Return the position of the first least element."""
        return write_out(reduce(core.argmin, self, axis, keepdims), out)

    def argmax(self, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Self:
        """Return the position of the first greatest element."""
        return write_out(reduce(core.argmax, self, axis, keepdims), out)

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Self:
        """Return the running sums along an axis, or of the flattened array."""
        x, axis = flat_if_no_axis(self, axis)
        return write_out(running_total(core.cumsum, x, axis, _working(dtype, x, out)), out)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Self:
        """Return the running products along an axis, or of the flattened array."""
        x, axis = flat_if_no_axis(self, axis)
        return write_out(running_total(core.cumprod, x, axis, _working(dtype, x, out)), out)

    def clip(
        self,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Self:
        """Limit the elements to a range, in the common dtype of the array and the bounds."""
        if options:
            return by_numpy(np.clip, self, min, max, out, **options)
        bounds = (None if bound is None else operand(bound, self) for bound in (min, max))
        return write_out(core.clip(self, *bounds), out, broadcasts=True)

    def round(self, decimals: int = 0, out: Any = None) -> Self:
        """Round to a number of decimals, with halves to even."""
        rounded: Self = _round(self, operator.index(decimals))
        return write_out(rounded, out)

    def conj(self) -> Self:
        """Return the complex conjugate."""
        return (
            core.apply(op.CONJ, self) if self.dtype.kind == "c" else core.astype(self, self.dtype)
        )

    conjugate = conj

    def dot(self, b: ArrayLike, out: Any = None) -> Self:
        """Return NumPy's dot product."""
        return dot(self, b, out)

    def nonzero(self) -> tuple[Self, ...]:
        """Return, for each axis, the indices of the elements that are not zero."""
        return tuple(runtime.nonzero(self))

    def take(
        self, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: str = "raise"
    ) -> Self:
        """Select elements along an axis. Indices out of range raise, "wrap" or "clip"."""
        if mode not in ("raise", "wrap", "clip"):
            raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
        if mode != "raise":
            extent = self.size if axis is None else core.moveaxis(self, axis, 0).shape[0]
            indices = cast_to(as_indices(indices, self), np.int64)
            indices = indices % extent if mode == "wrap" else indices.clip(0, extent - 1)
        x, axis = flat_if_no_axis(self, axis)
        return write_out(core.take(x, as_indices(indices, x), axis), out)

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> Self:
        """Repeat each element along an axis, or those of the flattened array."""
        x, axis = flat_if_no_axis(self, axis)
        if isinstance(repeats, int | np.integer):
            return core.repeat(x, int(repeats), axis)
        return core.repeat_each(x, coerce(repeats, x), axis)

    def argsort(
        self,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> Self:
        """Return the positions that would sort the array. Every kind of sort is stable."""
        _check_sort(kind, order)
        return core.argsort(*flat_if_no_axis(self, axis), False)

    def sort(
        self,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sort in place along an axis."""
        _check_sort(kind, order)
        runtime.assign(self, core.sort(self, axis, False))

    def fill(self, value: ArrayLike) -> None:
        """Set every element to one value."""
        values = assignable(value, self)
        if isinstance(values, ArrayBase) and values.ndim:
            raise ValueError(f"fill takes one value, not an array of shape {values.shape}")
        runtime.assign(self, values)

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> Self:
        """Give the elements another shape: as a view where possible."""
        if not shape:
            raise TypeError("reshape needs a shape")
        extents = as_shape(shape[0]) if len(shape) == 1 else shape
        checked = check_order(order, "C", "ACF")
        if checked == "F" or (checked == "A" and runtime.flags(self)[:2] == (False, True)):
            return reshaped(self.T, extents[::-1], copy).T
        return reshaped(self, extents, copy)

    def ravel(self, order: Order = "C") -> Self:
        """Return the elements as a contiguous vector: a view if they already are one."""
        x = self._in_order(order)
        return core.reshape(x if runtime.flags(x)[0] else core.copy(x, "C"), -1)

    def flatten(self, order: Order = "C") -> Self:
        """Return a copy of the elements as a vector."""
        return core.reshape(core.copy(self._in_order(order), "C"), -1)

    def _in_order(self, order: Order) -> Self:
        checked = check_order(order, "C")
        return self if checked == "C" else core.transpose(self, runtime.memory_order(self, checked))

    def squeeze(self, axis: Axes = None) -> Self:
        """View the array without axes of one element."""
        return core.squeeze(self, axis)

    def transpose(self, *axes: Any) -> Self:
        """View the array with its axes in another order, or reversed."""
        if len(axes) == 1:
            return core.transpose(self, None if axes[0] is None else as_shape(axes[0]))
        return core.transpose(self, axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        """View the array with two axes exchanged."""
        return core.swapaxes(self, axis1, axis2)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Self:
        """Return a read-only view of a diagonal of two axes."""
        return core.diagonal(core.moveaxis(self, (axis1, axis2), (-2, -1)), offset)

    @property
    def mT(self) -> Self:
        """A view with the last two axes exchanged."""
        if self.ndim < 2:
            raise ValueError(f"matrix_transpose: needs two or more dimensions, not {self.ndim}")
        return core.swapaxes(self, -1, -2)

    @property
    def real(self) -> Self:
        """A view of the real parts."""
        return core.real_view(self)

    @real.setter
    def real(self, value: ArrayLike) -> None:
        baseclass.real_view(self)[...] = value

    @property
    def imag(self) -> Self:
        """A view of the imaginary parts, or read-only zeros if there are none."""
        if self.dtype.kind == "c":
            return core.imag_view(self)
        zeros = as_scalar(core.apply(op.IMAG, self), self._is_scalar)
        zeros.flags.writeable = False
        return zeros

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        baseclass.imag_view(self)[...] = value

    @property
    def flat(self) -> Flat[Self]:
        """The elements in C order, to iterate over, read and write."""
        return Flat(self)

    @flat.setter
    def flat(self, value: ArrayLike) -> None:
        self.flat[...] = value


def _check_sort(kind: Any, order: Any) -> None:
    if kind is not None or order is not None:
        np.empty(0).sort(kind=kind, order=order)


def _working(dtype: DTypeLike | None, x: Methods, out: Any) -> DTypeLike | None:
    """Return the dtype to accumulate in, which in NumPy a wider output decides."""
    if dtype is not None or out is None:
        return dtype
    if isinstance(out, ArrayBase | np.ndarray) and out.dtype.kind in "fc":
        return result_type(x, out)
    return dtype


def _widened(x: AnyArray, dtype: DTypeLike | None) -> AnyArray:
    return cast_to(x, None if dtype is None or x.dtype.kind == "c" else dtype)


def _round(x: Any, decimals: int) -> Any:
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
    return cast_to(core.apply(op.ROUND, x / scale) * scale, x.dtype)
