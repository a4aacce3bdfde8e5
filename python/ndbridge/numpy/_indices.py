"""Functions that make arrays of indices."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce
from .._runtime.core import ArrayLike
from .._runtime.dtypes import DTypeLike
from ._table import (
    Implementation,
    implements,
    in_namespace,
    register,
    register_in_namespace,
    require,
)


def _along(line: Array, axis: int, rank: int) -> Array:
    return line.reshape([line.size if i == axis else 1 for i in range(rank)])


@in_namespace
def indices(dimensions: Any, dtype: DTypeLike = int, sparse: bool = False) -> Any:
    extents = [operator.index(extent) for extent in dimensions]
    require(extents and min(extents) >= 0, "this shape")
    lines = [_along(xp.arange(n).astype(dtype), i, len(extents)) for i, n in enumerate(extents)]
    return tuple(lines) if sparse else xp.stack(xp.broadcast_arrays(*lines))


@in_namespace
def fromfunction(
    function: Callable[..., Any], shape: Any, *, dtype: DTypeLike = float, **options: Any
) -> Any:
    return function(*indices(shape, xp.result_type(1.0) if dtype is float else dtype), **options)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    lines = []
    for axis, given in enumerate(args):
        line = coerce(given)
        if line.ndim != 1:
            raise ValueError(f"ix_: an index must be a vector, not of shape {line.shape}")
        if line.size == 0 and not isinstance(given, Array | np.ndarray):
            line = line.astype(xp.int64)
        lines.append(_along(line.nonzero()[0] if line.dtype == xp.bool else line, axis, len(args)))
    return tuple(lines)


@in_namespace
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float) -> Array:
    lower = xp.arange(N)[:, None] >= xp.arange(-k, (N if M is None else M) - k)
    return lower.astype(xp.result_type(lower, 1.0) if dtype is float else dtype, copy=False)


@in_namespace
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return tri(n, m, k, bool).nonzero()


@in_namespace
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    return (~tri(n, m, k - 1, bool)).nonzero()


@in_namespace
def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[Array, ...]:
    return xp.nonzero(mask_func(xp.ones((n, n), xp.int64), k))


def _of_matrix(find: Implementation) -> Implementation:
    def indices_from(arr: Array, k: int = 0) -> Any:
        require(arr.ndim == 2, "an array that is no matrix")
        return find(arr.shape[0], k, arr.shape[1])

    return indices_from


@implements
def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    require(arr.ndim >= 2 and len(set(arr.shape)) == 1, "an array that is no cube")
    return (xp.arange(arr.shape[0]),) * arr.ndim


register(np, ix_=ix_)
register(np, tril_indices_from=_of_matrix(tril_indices), triu_indices_from=_of_matrix(triu_indices))
register_in_namespace(np, diag_indices=lambda n, ndim=2: (xp.arange(n),) * ndim)
