"""Functions that write into an argument. The fallback serves the others."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndbridge as nd

from .._convert import coerce
from .._core import Array, ArrayLike
from .table import implements, require


def as_mask(where: ArrayLike) -> Array:
    mask = coerce(where)
    require(mask.dtype == nd.bool, "a mask that is not of bools")
    return mask


def store(target: Array, values: Array, mask: Array | None) -> Array:
    """Write values, converted unsafely, where a mask holds."""
    if mask is not None:
        chosen = nd.broadcast_to(mask, target.shape)
        values = nd.where(chosen, values.astype(target.dtype, copy=False), target)
    target[...] = values
    return target


@implements
def copyto(dst: Any, src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    require(isinstance(dst, Array), "a host array as the destination")
    if type(src) in (int, float, complex):
        # The rules for Python's numbers differ between NumPy's versions, so it applies them.
        number = np.empty((), dst.dtype)
        np.copyto(number, src, casting)
        values = nd.full((), number[()])
    else:
        values = coerce(src)
        require(np.can_cast(values.dtype, dst.dtype, casting), "this cast")
    store(dst, values, None if where is True else as_mask(where))


@implements
def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    require(a.ndim == 2 and not wrap and np.ndim(val) == 0, "more than one value on one diagonal")
    positions = nd.arange(min(a.shape))
    a[positions, positions] = val
