"""The linear algebra functions of the core standard."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._array import Array, coerce, core
from .._array.products import matrix_product
from .._array.shapes import as_shape
from .._runtime.core import ArrayLike


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Multiply matrices, or stacks of them."""
    return matrix_product(coerce(x1, x2), coerce(x2, x1))


def matrix_transpose(x: ArrayLike, /) -> Array:
    """View x with its last two axes exchanged."""
    return coerce(x).mT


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
