"""The usual calls of the functions that loops call most, with no general handling of arguments.

That handling costs several times what a small operation does. A shortcut takes plain arrays, and
declines any other call by returning None or raising TypeError, before it has written anything.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, core
from .._array.reductions import reduce
from .._runtime import shim
from .._runtime.core import as_scalar
from .._runtime.operations import WHERE
from ._table import Implementation

_AXES = frozenset((type(None), int, tuple))
_SHAPES = frozenset((int, tuple))
_OPERANDS = frozenset((Array, int, float))
_BOOL = np.dtype(bool)


def _reduction(name: str) -> Implementation:
    function = getattr(core, name)

    def shortcut(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        if type(a) is not Array or not a.ndim or type(axis) not in _AXES:
            return None
        if keepdims is False:
            return function(a, axis)
        return reduce(function, a, axis, True) if keepdims is True else None

    return shortcut


def _flip(m: Any, axis: Any = None) -> Any:
    if type(m) is not Array or not m.ndim or type(axis) not in _AXES:
        return None
    return m[::-1] if m.ndim == 1 and axis is None else core.flip(m, axis)


def _reshape(a: Any, shape: Any, /) -> Any:
    return (
        core.reshape(a, shape) if type(a) is Array and a.ndim and type(shape) in _SHAPES else None
    )


def _transpose(a: Any, axes: Any = None) -> Any:
    if type(a) is not Array or not a.ndim:
        return None
    return a.T if axes is None else a.transpose(axes) if type(axes) is tuple else None


def _outer(a: Any, b: Any) -> Any:
    return a[:, None] * b if type(a) is type(b) is Array and a.ndim == b.ndim == 1 else None


def _where(condition: Any, x: Any, y: Any, /) -> Any:
    usual = type(condition) is Array and type(x) in _OPERANDS and type(y) in _OPERANDS
    if not usual or condition.dtype is not _BOOL:
        return None
    return as_scalar(shim.apply(WHERE, condition, x, y), False)


def _rank_of_all(arrays: Any) -> int:
    """Return the rank of a sequence of plain arrays, or zero if they have none in common."""
    if type(arrays) not in (tuple, list) or not arrays or type(arrays[0]) is not Array:
        return 0
    rank = arrays[0].ndim
    for x in arrays:
        if type(x) is not Array or x.ndim != rank:
            return 0
    return rank


def _concatenate(arrays: Any, /, axis: Any = 0) -> Any:
    return core.concat(axis, arrays) if type(axis) is int and _rank_of_all(arrays) else None


def _hstack(arrays: Any, /) -> Any:
    rank = _rank_of_all(arrays)
    return core.concat(min(rank - 1, 1), arrays) if rank else None


def _like(make: Implementation) -> Implementation:
    return lambda a, /, dtype=None: make(a, dtype) if type(a) is Array else None


def _of_shape(make: Implementation) -> Implementation:
    return lambda shape, dtype=None: make(shape, dtype) if type(shape) in _SHAPES else None


#: These answer NumPy's dispatch too.
SHORTCUTS: dict[Any, Implementation] = {
    **{getattr(np, n): _reduction(n) for n in ("all", "any", "max", "mean", "min", "prod", "sum")},
    np.amax: _reduction("max"),
    np.amin: _reduction("min"),
    np.concatenate: _concatenate,
    np.dot: shim.try_dot,
    np.flip: _flip,
    np.hstack: _hstack,
    np.outer: _outer,
    np.reshape: _reshape,
    np.transpose: _transpose,
    np.where: _where,
}
#: Dispatch has rules of its own for the functions that make arrays.
IN_NAMESPACE: dict[Any, Implementation] = {
    **SHORTCUTS,
    np.asarray: lambda a, /: a if type(a) is Array and a.ndim else None,
    np.empty: _of_shape(xp.empty),
    np.empty_like: _like(xp.empty_like),
    np.ones: _of_shape(xp.ones),
    np.zeros: _of_shape(xp.zeros),
    np.zeros_like: _like(xp.zeros_like),
}
