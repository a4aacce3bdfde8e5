"""Interpolation by splines."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._array import Array, baseclass, coerce
from .._array.transfer import HostArray
from .._runtime.core import ArrayLike
from .._runtime.errors import warn_user
from ._arguments import (
    Floats,
    Output,
    border,
    delivered,
    fill_value,
    is_array,
    lent,
    on_host,
    per_axis,
    real_input,
    result_dtype,
)


def _options(
    x: Array,
    shape: tuple[int, ...],
    output: Output,
    order: int,
    mode: str,
    cval: complex,
    prefilter: bool,
) -> tuple[Any, ...]:
    """Give the fields of bridge's SplineOptions."""
    if order not in range(6):
        raise RuntimeError(f"spline order not supported: {order} is not an integer from 0 to 5")
    dtype = result_dtype(output, shape, x.dtype.kind == "c")
    return operator.index(order), border(mode), fill_value(cval, x), not prefilter, dtype


def _check_ranks(x: Array, shape: tuple[int, ...]) -> None:
    if x.ndim == 0 or not shape:
        raise RuntimeError("input and output rank must be > 0")


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Interpolate at some points, whose first axis runs over the axes of the input.

    >>> x = nd.asarray([0.0, 10.0, 20.0, 30.0])
    >>> nd.ndimage.map_coordinates(x, [[0.5, 2.25]], order=1).tolist()
    [5.0, 22.5]
    """
    x = coerce(input, coordinates, output)
    points = real_input(coordinates, x)
    _check_ranks(x, points.shape[1:])
    if len(points) != x.ndim:
        raise RuntimeError(f"invalid shape for coordinate array: {points.shape} for {x.ndim} axes")
    options = _options(x, points.shape[1:], output, order, mode, cval, prefilter)
    return delivered(baseclass.map_coordinates(x, points, options), output)


def _affine_parts(
    matrix: ArrayLike, offset: Floats, ndim: int, result_ndim: int
) -> tuple[HostArray, tuple[float, ...]]:
    host = on_host(matrix, float)
    if host.ndim not in (1, 2) or len(host) == 0:
        raise RuntimeError(f"no proper affine matrix provided: it has shape {host.shape}")
    offsets = per_axis("offset", offset, ndim, float)
    if host.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        if host[ndim:].tolist() not in ([], [[0] * ndim + [1]]):
            raise ValueError(
                f"Expected homogeneous transformation matrix, but its bottom row is {host[ndim]}"
            )
        if any(offsets):
            warn_user("ignoring offset because the matrix holds one", UserWarning)
        host, offsets = host[:ndim, :ndim], tuple(host[:ndim, ndim].tolist())
    if len(host) != ndim:
        raise RuntimeError(f"affine matrix has wrong number of rows: {len(host)}, not {ndim}")
    if host.shape[-1] != result_ndim:
        raise RuntimeError(
            f"affine matrix has wrong number of columns: {host.shape[-1]}, not {result_ndim}"
        )
    return host, offsets


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: Floats = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Interpolate each element of the result at ``matrix @ index + offset``.

    The matrix may be a vector, for a diagonal, or hold the offset in a last column.

    >>> x = nd.asarray([0.0, 10.0, 20.0, 30.0])
    >>> nd.ndimage.affine_transform(x, [[0.5]], 1, order=1).tolist()
    [10.0, 15.0, 20.0, 25.0]
    """
    x = coerce(input, output)
    if output_shape is None:
        output_shape = getattr(output if is_array(output) else x, "shape", ())
    shape = tuple(map(operator.index, output_shape))
    _check_ranks(x, shape)
    options = _options(x, shape, output, order, mode, cval, prefilter)
    factors, offsets = _affine_parts(matrix, offset, x.ndim, len(shape))
    return delivered(baseclass.affine_transform(x, lent(factors), offsets, shape, options), output)


def shift(
    input: ArrayLike,
    shift: Floats,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Move the contents towards higher indices.

    >>> x = nd.asarray([0.0, 10.0, 20.0, 30.0])
    >>> nd.ndimage.shift(x, 0.5, order=1).tolist()
    [0.0, 5.0, 15.0, 25.0]
    """
    x = coerce(input, output)
    _check_ranks(x, x.shape)
    options = _options(x, x.shape, output, order, mode, cval, prefilter)
    return delivered(baseclass.shift(x, per_axis("shift", shift, x.ndim, float), options), output)


def zoom(
    input: ArrayLike,
    zoom: Floats,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Stretch by some factors.

    The centres of the end elements stay in place, or under ``grid_mode`` their outer edges.

    >>> x = nd.asarray([0.0, 10.0, 20.0, 30.0])
    >>> nd.ndimage.zoom(x, 1.75, order=1).tolist()
    [0.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0]
    """
    x = coerce(input, output)
    _check_ranks(x, x.shape)
    factors = per_axis("zoom", zoom, x.ndim, float)
    shape = tuple(round(n * factor) for n, factor in zip(x.shape, factors, strict=True))
    options = _options(x, shape, output, order, mode, cval, prefilter)
    if prefilter and set(factors) == {1}:  # A spline passes through its elements.
        return delivered(x.astype(options[-1] or x.dtype, order="C"), output)
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode}"
        warn_user(f"{advice} when grid_mode is True.", UserWarning)
    return delivered(baseclass.zoom(x, shape, bool(grid_mode), options), output)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Turn by some degrees in a plane. Under ``reshape``, the result holds all of the input.

    >>> x = nd.asarray([[1, 2, 3], [4, 5, 6]])
    >>> nd.ndimage.rotate(x, 90).tolist()
    [[3, 6], [2, 5], [1, 4]]
    """
    x = coerce(input, output)
    if x.ndim < 2:
        raise ValueError("input array should be at least 2D")
    if not all(float(axis).is_integer() for axis in axes):
        raise ValueError(f"axes should contain only integer values, not {axes}")
    options = _options(x, getattr(output, "shape", ()), output, order, mode, cval, prefilter)
    result = baseclass.rotate(x, (float(angle), tuple(map(int, axes)), bool(reshape)), options)
    result_dtype(output, result.shape)  # which only the core knew
    return delivered(result, output)


def _coefficients(
    x: Array, axes: tuple[int, ...] | None, order: int, output: Output, mode: str
) -> Array:
    if output is np.float64 and not x.device.fp64:  # the default, which the device lacks
        output = np.float32
    options = _options(x, x.shape, output, order, mode, 0, True)
    dtype = options[-1] or x.dtype
    return delivered(baseclass.spline_filter(x, axes, (*options[:-1], dtype)), output)


def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Array:
    """Give the coefficients of the spline through the elements, for ``prefilter=False``.

    >>> x = nd.asarray([0, 6, 0])
    >>> nd.ndimage.spline_filter(x).round(3).tolist()
    [-6.0, 12.0, -6.0]
    """
    if order < 2:
        raise RuntimeError(f"spline order not supported: {order} is not from 2 to 5")
    return _coefficients(coerce(input, output), None, order, output, mode)


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> Array:
    """Apply ``spline_filter`` along one axis.

    >>> x = nd.asarray([[0, 6, 0]])
    >>> nd.ndimage.spline_filter1d(x).round(3).tolist()
    [[-6.0, 12.0, -6.0]]
    """
    x = coerce(input, output)
    return _coefficients(x, (normalize_axis_index(axis, x.ndim),), order, output, mode)
