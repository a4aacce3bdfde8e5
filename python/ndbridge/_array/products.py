"""The linear algebra functions of the core standard."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._convert import NATIVE, coerce
from ._core import Array, ArrayLike, as_scalar, ask, core, plain
from ._creation import as_shape
from ._data_types import result_type
from ._dlpack import host_view
from ._out import deliver
from ._statistics import converted

# Below this many multiplications, sharing memory costs more than BLAS saves.
_LEAST_BLAS_WORK = 1 << 16


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Multiply matrices, or stacks of them."""
    a, b = coerce(x1, x2), coerce(x2, x1)
    product = _by_blas(a, b) if a.size and a.device.id == "cpu" else None
    return core.matmul(a, b) if product is None else product


def _by_blas(a: Array, b: Array) -> Array | None:
    """Have NumPy's BLAS multiply large cpu arrays in place, with no transfer."""
    if not (a.ndim and b.ndim and a.device is b.device and {type(a), type(b)} <= NATIVE):
        return None
    depth, columns = b.shape[-2:] if b.ndim > 1 else (b.size, 1)
    if depth != a.shape[-1] or math.prod(a.shape[-2:]) * columns < _LEAST_BLAS_WORK:
        return None
    dtype = result_type(a, b)
    if dtype.char not in "fdFD":
        return None
    batch = ask.broadcast_shapes((a.shape[:-2], b.shape[:-2]))
    shape = (*batch, *a.shape[-2:-1], *b.shape[-1:][: b.ndim - 1])
    out = plain.empty(a._device_number, dtype, shape, None, 0)
    left, right, product = (host_view(x) for x in (converted(a, dtype), converted(b, dtype), out))
    with np.errstate(all="ignore"):
        np.matmul(left, right, out=product)
    return as_scalar(out)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """View x with its last two axes exchanged."""
    array = coerce(x)
    if array.ndim < 2:
        raise ValueError(f"matrix_transpose: needs two or more dimensions, not {array.ndim}")
    return core.swapaxes(array, -1, -2)


def tensordot(
    x1: ArrayLike, x2: ArrayLike, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sum products over pairs of axes: those listed, or x1's last and x2's first few."""
    a, b = coerce(x1, x2), coerce(x2, x1)
    if isinstance(axes, int | np.integer):
        if not 0 <= axes <= min(a.ndim, b.ndim):
            raise ValueError(f"tensordot: cannot sum {axes} axes of shapes {a.shape}, {b.shape}")
        axes = (range(-axes, 0), range(axes))
    a_axes, b_axes = axes
    return core.tensordot(a, b, as_shape(a_axes), as_shape(b_axes))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Sum the products of x1's conjugate and x2 along an axis."""
    return core.vecdot(coerce(x1, x2), coerce(x2, x1), axis)


def dot(a: Array, other: ArrayLike, out: Any = None) -> Array:
    """Compute NumPy's dot, whose output must be just like the result."""
    b = coerce(other, a)
    if a.ndim == 0 or b.ndim == 0:
        product = a * b
    else:
        product = matmul(a, b) if b.ndim <= 2 else core.tensordot(a, b, -1, -2)
    if isinstance(out, Array | np.ndarray) and not (
        out.dtype == product.dtype and out.flags.c_contiguous
    ):
        raise ValueError(f"dot: the output must be a C-contiguous array of {product.dtype}")
    return deliver(product, out)
