"""Shapes and axes, as methods and functions take them."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from .._runtime.core import Shape, core
from .base import AnyArray, ArrayBase


def as_shape(shape: Any) -> tuple[Any, ...]:
    """Return a shape as a tuple, whose extents the core checks."""
    if isinstance(shape, tuple):
        return shape
    if isinstance(shape, np.ndarray | ArrayBase):
        shape = cast("Any", shape).tolist()
    return tuple(shape) if isinstance(shape, list | range) else (shape,)


def flat_if_no_axis(x: AnyArray, axis: int | None) -> tuple[AnyArray, int]:
    """Return an array and an axis, taking None to mean the flattened array."""
    return (core.reshape(x, -1), 0) if axis is None else (x, axis)


def reshaped(x: AnyArray, shape: Shape, copy: bool | None) -> AnyArray:
    if copy is None:
        return core.reshape(x, as_shape(shape))
    return core.reshape_view(core.copy(x, "C") if copy else x, as_shape(shape))
