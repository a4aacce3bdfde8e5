"""Products, and the part of ``numpy.linalg`` that runs on the device."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _api as xp, linalg
from .._array import Array, coerce, write_out
from .._runtime.core import ArrayLike, Axes
from .._runtime.dtypes import DTypeLike
from ._arguments import has_kind, is_scalar
from ._table import implements, register, require


@implements
def dot(a: ArrayLike, b: ArrayLike, out: Any = None) -> Array:
    return coerce(a).dot(coerce(b), out)


@implements
def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    x, y = coerce(a), coerce(b)
    return xp.tensordot(x, y, ([-1], [-1])) if x.ndim and y.ndim else x * y


@implements
def outer(a: ArrayLike, b: ArrayLike, out: Any = None) -> Array:
    return write_out(coerce(a).ravel()[:, None] * coerce(b).ravel(), out, broadcasts=True)


@implements
def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Array:
    return coerce(a).diagonal(offset, axis1, axis2).sum(-1, dtype, out)


@implements
def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = xp.moveaxis(a, axisa, -1), xp.moveaxis(b, axisb, -1)
    require(x.shape[-1] == y.shape[-1] == 3, "vectors that do not have three elements")
    return xp.moveaxis(linalg.cross(x, y), -1, axisc)


@implements
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    x, y = coerce(a), coerce(b)
    rank = max(x.ndim, y.ndim)
    left, right = ((1,) * (rank - z.ndim) + z.shape for z in (x, y))
    product = x.reshape([n for extent in left for n in (extent, 1)]) * y.reshape(
        [n for extent in right for n in (1, extent)]
    )
    return product.reshape([m * n for m, n in zip(left, right, strict=True)])


def _norm(x: Array, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Array:
    if axis is None and ord is None:
        return linalg.vector_norm(x, keepdims=keepdims)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) == 1:
        return linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"norm: takes one axis or two, not {len(axes)}")
    kind: Any = "fro" if ord in (None, "f") else ord
    norms = linalg.matrix_norm(xp.moveaxis(x, axes, (-2, -1)), ord=kind)
    return xp.expand_dims(norms, axes) if keepdims else norms


def _vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> Array:
    return linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)


@implements
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    require(has_kind(axes, "iu"), "this form of axes=")
    return xp.tensordot(a, b, int(axes) if is_scalar(axes, "iu") else axes)


register(np, vdot=lambda a, b, /: xp.vecdot(coerce(a).ravel(), coerce(b).ravel()))
register(np.linalg, tensordot=tensordot, vector_norm=_vector_norm)
_AS_IN_THE_STANDARD = (
    *("cross", "diagonal", "matmul", "matrix_norm", "matrix_power", "matrix_transpose"),
    *("outer", "trace", "vecdot"),
)
register(np.linalg, norm=_norm, **{name: getattr(linalg, name) for name in _AS_IN_THE_STANDARD})
