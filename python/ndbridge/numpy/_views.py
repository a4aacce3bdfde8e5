"""Functions that describe an array or view it. None may fall back, which would copy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .. import _api as xp
from .._array import Array, coerce, core
from .._array.dlpack import host_view
from .._array.shapes import as_shape
from .._runtime.core import ArrayLike, Axes, Order, Shape, runtime
from .._runtime.device import get_default_device
from .._runtime.errors import HostOnlyError
from ._table import (
    Implementation,
    implements,
    register,
    register_methods,
    register_numpy_code,
    require,
)


def with_rank(a: ArrayLike, rank: int) -> Array:
    """View an array with leading axes of one element, up to a rank."""
    x = coerce(a)
    return x if x.ndim >= rank else x[(None,) * (rank - x.ndim)]


def as_volume(a: ArrayLike) -> Array:
    x = with_rank(a, 2)
    return x[..., None] if x.ndim == 2 else x


def _each(view: Implementation) -> Implementation:
    return lambda *arrays: view(arrays[0]) if len(arrays) == 1 else tuple(map(view, arrays))


def _in_class(x: Array, subok: bool) -> Array:
    return x if subok else xp.asarray(x)


@implements
def reshape(
    a: Array, shape: Any = None, order: Order = "C", *, newshape: Any = None, copy: Any = None
) -> Array:
    require(shape is not None or newshape is not None, "None as a shape")
    return a.reshape(newshape if shape is None else shape, order=order, copy=copy)


@implements
def broadcast_to(array: Array, shape: Shape, subok: bool = False) -> Array:
    return xp.broadcast_to(_in_class(array, subok), shape)


@implements
def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    return xp.broadcast_arrays(*(_in_class(coerce(x), subok) for x in args))


@implements
def rot90(m: Array, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    first, second = normalize_axis_tuple(axes, m.ndim)
    turned = m[...]
    for _ in range(k % 4):
        turned = xp.flip(turned, second).swapaxes(first, second)
    return turned


def sliding_window_view(
    x: Array,
    window_shape: Shape,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    if writeable:
        raise ValueError("sliding_window_view: the windows of a device array cannot be writeable")
    lengths = as_shape(window_shape)
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)
    if len(lengths) != len(axes):
        raise ValueError(f"sliding_window_view: {len(lengths)} lengths for {len(axes)} axes")
    windows = _in_class(x, subok)
    for length, along in zip(lengths, axes, strict=True):
        windows = core.windows(windows, length, along)
    return windows


def _on_dtypes(function: Implementation) -> Implementation:
    return lambda *args, **options: function(
        *(x.dtype if isinstance(x, Array) else x for x in args), **options
    )


@implements
def result_type(*arrays_and_dtypes: Any) -> Any:
    common = _on_dtypes(np.result_type)(*arrays_and_dtypes)
    if common.kind in "fc" and not get_default_device().fp64:
        try:
            return xp.result_type(*arrays_and_dtypes)
        except HostOnlyError:
            pass  # The device has no such dtype.
    return common


@implements
def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = None) -> bool:
    if isinstance(a, Array) and isinstance(b, Array):
        if not (a.size and b.size):
            return False
        if runtime.same_storage(a, b):
            return True
    # Memory that is lent or borrowed may be anyone's.
    return all(runtime.is_shared(x) for x in (a, b) if isinstance(x, Array))


@implements
def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = None) -> bool:
    if not may_share_memory(a, b):
        return False
    first, second = _placed(a, b)
    return bool(np.shares_memory(first, second, max_work))


def _placed(a: ArrayLike, b: ArrayLike) -> tuple[Any, ...]:
    if any(isinstance(x, Array) and x.device.id != "cpu" for x in (a, b)):
        # Host copies would share nothing, and so give a wrong answer.
        raise NotImplementedError(
            "shares_memory cannot compare views of device memory: use may_share_memory"
        )
    return tuple(host_view(x) if isinstance(x, Array) else x for x in (a, b))


register_methods("diagonal", "ravel", "squeeze", "swapaxes")
register_numpy_code("array_split", "dsplit", "hsplit", "split", "vsplit", "rollaxis")
register_numpy_code(
    "common_type", "imag", "iscomplexobj", "isrealobj", "ndim", "real", "shape", "size"
)
register(np.lib.stride_tricks, sliding_window_view=sliding_window_view)
register(
    np,
    atleast_1d=_each(lambda a: with_rank(a, 1)),
    atleast_2d=_each(lambda a: with_rank(a, 2)),
    atleast_3d=_each(as_volume),
    can_cast=_on_dtypes(np.can_cast),
    expand_dims=xp.expand_dims,
    flip=xp.flip,
    fliplr=lambda m: xp.flip(m, 1),
    flipud=lambda m: xp.flip(m, 0),
    matrix_transpose=xp.matrix_transpose,
    moveaxis=xp.moveaxis,
    transpose=lambda a, axes=None: coerce(a).transpose(axes),
    unstack=xp.unstack,
)
