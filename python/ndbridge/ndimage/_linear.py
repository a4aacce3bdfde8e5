"""Filters that take weighted sums."""

from __future__ import annotations

import numbers
import operator

from numpy.lib.array_utils import normalize_axis_index

from .._array import Array, baseclass, coerce
from .._runtime.core import ArrayLike
from ._arguments import (
    Axes,
    Floats,
    Ints,
    Modes,
    Output,
    box_size,
    check_line,
    chosen_axes,
    delivered,
    fill_value,
    filter_options,
    lent,
    on_host,
    one_mode,
    per_axis,
    window_array,
)


def _weighted(
    name: str,
    x: Array,
    weights: ArrayLike,
    axes: tuple[int, ...],
    output: Output,
    mode: str,
    cval: complex,
    origin: Ints,
) -> Array:
    window = window_array("weights", weights, len(axes))
    options = filter_options(x, axes, output, one_mode(mode), cval, origin, window)
    return delivered(getattr(baseclass, name)(x, lent(window), options), output)


def _weighted_line(
    name: str,
    input: ArrayLike,
    weights: ArrayLike,
    axis: int,
    output: Output,
    mode: str,
    cval: complex,
    origin: int,
) -> Array:
    x, vector = coerce(input, output), on_host(weights)
    fill_value(cval, x, vector)
    if vector.ndim != 1 or vector.size == 0:
        raise RuntimeError(f"no filter weights given: they have shape {vector.shape}")
    return _weighted(
        name, x, vector, (normalize_axis_index(axis, x.ndim),), output, mode, cval, origin
    )


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Sum each element's neighbours, times the conjugates of some weights.

    >>> x = nd.asarray([0, 0, 8, 0, 0])
    >>> nd.ndimage.correlate(x, [1, 2, 3]).tolist()
    [0, 24, 16, 8, 0]
    """
    x = coerce(input, output)
    return _weighted(
        "correlate_nd", x, weights, chosen_axes(axes, x.ndim), output, mode, cval, origin
    )


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Correlate each line along an axis with a vector of weights.

    >>> x = nd.asarray([[0, 0, 8, 0, 0]])
    >>> nd.ndimage.correlate1d(x, [1, 2, 3]).tolist()
    [[0, 24, 16, 8, 0]]
    """
    return _weighted_line("correlate1d", input, weights, axis, output, mode, cval, origin)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Sum each element's neighbours, times some weights that are reflected.

    >>> x = nd.asarray([0, 0, 8, 0, 0])
    >>> nd.ndimage.convolve(x, [1, 2, 3]).tolist()
    [0, 8, 16, 24, 0]
    """
    x = coerce(input, output)
    return _weighted(
        "convolve_nd", x, weights, chosen_axes(axes, x.ndim), output, mode, cval, origin
    )


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Convolve each line along an axis with a vector of weights.

    >>> x = nd.asarray([[0, 0, 8, 0, 0]])
    >>> nd.ndimage.convolve1d(x, [1, 2, 3]).tolist()
    [[0, 8, 16, 24, 0]]
    """
    return _weighted_line("convolve1d", input, weights, axis, output, mode, cval, origin)


def _radius(radius: int | None, sigma: float, truncate: float) -> int:
    radius = int(truncate * sigma + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"Radius must be a nonnegative integer, not {radius}")
    return int(radius)


def _gaussian(
    name: str,
    input: ArrayLike,
    sigma: Floats,
    order: Ints | None,
    output: Output,
    mode: Modes,
    cval: complex,
    axes: Axes,
    *,
    truncate: float = 4.0,
    radius: Ints | None = None,
) -> Array:
    x = coerce(input, output)
    chosen = chosen_axes(axes, x.ndim)
    # SciPy leaves an axis alone unless its sigma is above this, which NaN is not.
    sigmas = per_axis("sigma", sigma, len(chosen), lambda s: float(s) if s > 1e-15 else 0.0)
    given = per_axis("radius", radius, len(chosen), lambda r: r)
    radii = tuple(_radius(r, s, truncate) if s else 0 for r, s in zip(given, sigmas, strict=True))
    orders = None if order is None else per_axis("order", order, len(chosen), operator.index)
    options = filter_options(x, chosen, output, mode, cval)
    return delivered(getattr(baseclass, name)(x, (sigmas, orders, radii), options), output)


def gaussian_filter(
    input: ArrayLike,
    sigma: Floats,
    order: Ints = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Ints | None = None,
    axes: Axes = None,
) -> Array:
    """Smooth with a Gaussian, or take a derivative of some ``order`` of that.

    The window reaches ``radius`` elements, or else ``truncate`` standard deviations.

    >>> x = nd.asarray([0, 0, 1000, 0, 0])
    >>> nd.ndimage.gaussian_filter(x, 1).tolist()
    [58, 242, 398, 242, 58]
    """
    return _gaussian(
        "gaussian_filter",
        input,
        sigma,
        order,
        output,
        mode,
        cval,
        axes,
        truncate=truncate,
        radius=radius,
    )


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """Apply ``gaussian_filter`` along one axis.

    >>> x = nd.asarray([0, 0, 1000, 0, 0])
    >>> nd.ndimage.gaussian_filter1d(x, 1, order=1).tolist()
    [94, 241, 0, -241, -94]
    """
    x, sigma = coerce(input, output), float(sigma)
    radius = _radius(radius, sigma, truncate)
    if sigma == 0:
        raise ZeroDivisionError("sigma must not be zero")
    axis = normalize_axis_index(axis, x.ndim)
    return gaussian_filter(
        x, abs(sigma), order, output, one_mode(mode), cval, radius=radius, axes=axis
    )


def gaussian_laplace(
    input: ArrayLike,
    sigma: Floats,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Ints | None = None,
) -> Array:
    """Add the second derivatives of a Gaussian filter.

    >>> x = nd.asarray([0, 0, 1000, 0, 0])
    >>> nd.ndimage.gaussian_laplace(x, 1).tolist()
    [197, 2, -398, 2, 197]
    """
    return _gaussian(
        "gaussian_laplace",
        input,
        sigma,
        None,
        output,
        mode,
        cval,
        axes,
        truncate=truncate,
        radius=radius,
    )


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: Floats,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    truncate: float = 4.0,
    radius: Ints | None = None,
) -> Array:
    """Give the length of a Gaussian filter's gradient.

    >>> x = nd.asarray([0, 0, 1000, 0, 0])
    >>> nd.ndimage.gaussian_gradient_magnitude(x, 1).tolist()
    [94, 241, 0, 241, 94]
    """
    return _gaussian(
        "gaussian_gradient_magnitude",
        input,
        sigma,
        None,
        output,
        mode,
        cval,
        axes,
        truncate=truncate,
        radius=radius,
    )


def uniform_filter(
    input: ArrayLike,
    size: Ints = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Average over a box.

    >>> x = nd.asarray([0, 0, 9, 0, 0])
    >>> nd.ndimage.uniform_filter(x, 3).tolist()
    [0, 3, 3, 3, 0]
    """
    x = coerce(input, output)
    chosen = chosen_axes(axes, x.ndim)
    options = filter_options(x, chosen, output, mode, cval, origin)
    return delivered(baseclass.uniform_filter(x, box_size(size, len(chosen)), options), output)


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Average over some neighbours along an axis.

    >>> x = nd.asarray([0, 0, 8, 0, 0])
    >>> nd.ndimage.uniform_filter1d(x, 2).tolist()
    [0, 0, 4, 4, 0]
    """
    x = coerce(input, output)
    axis = normalize_axis_index(axis, x.ndim)
    check_line(size, origin)
    return uniform_filter(x, size, output, one_mode(mode), cval, origin, axes=axis)


def _edges(
    name: str, input: ArrayLike, axis: int, output: Output, mode: Modes, cval: complex
) -> Array:
    x = coerce(input, output)
    axis = normalize_axis_index(axis, x.ndim)
    options = filter_options(x, chosen_axes(None, x.ndim), output, mode, cval)
    return delivered(getattr(baseclass, name)(x, axis, options), output)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Take a central difference along an axis, and smooth the others by 1 2 1.

    >>> x = nd.asarray([[0, 0, 1, 1]])
    >>> nd.ndimage.sobel(x).tolist()
    [[0, 4, 4, 0]]
    """
    return _edges("sobel", input, axis, output, mode, cval)


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Take a central difference along an axis, and smooth the others by 1 1 1.

    >>> x = nd.asarray([[0, 0, 1, 1]])
    >>> nd.ndimage.prewitt(x).tolist()
    [[0, 3, 3, 0]]
    """
    return _edges("prewitt", input, axis, output, mode, cval)


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """Add the second differences along the axes.

    >>> x = nd.asarray([0, 0, 8, 0, 0])
    >>> nd.ndimage.laplace(x).tolist()
    [0, 8, -16, 8, 0]
    """
    x = coerce(input, output)
    options = filter_options(x, chosen_axes(axes, x.ndim), output, mode, cval)
    return delivered(baseclass.laplace(x, options), output)
