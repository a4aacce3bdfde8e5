"""Filters that choose among neighbours by their order, and grey morphology."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from .._array import Array, baseclass
from .._runtime.core import ArrayLike
from .._runtime.errors import warn_user
from ._arguments import (
    Axes,
    Ints,
    Modes,
    Output,
    box_size,
    check_line,
    chosen_axes,
    delivered,
    filter_options,
    lent,
    on_host,
    one_mode,
    per_axis,
    real_input,
    window_array,
)


class _Window(NamedTuple):
    size: Any
    footprint: Any
    structure: Any = None

    def check_given(self, error: type[Exception] = RuntimeError) -> None:
        if all(part is None for part in self):
            raise error("no footprint or filter size provided")
        if self.size is not None and (self.footprint is not None or self.structure is not None):
            other = "structure" if self.footprint is None else "footprint"
            warn_user(f"ignoring size because {other} is set", UserWarning)


def _extreme(
    name: str,
    input: ArrayLike,
    window: _Window,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Array:
    window.check_given(ValueError if name.startswith("grey") else RuntimeError)
    x = real_input(input, output)
    chosen = chosen_axes(axes, x.ndim)
    size, footprint, structure = None, None, None
    if window.footprint is not None:
        if not (footprint := on_host(window.footprint, bool)).any():
            raise ValueError("All-zero footprint is not supported.")
        if window.structure is None and footprint.all():  # which is only a size
            per_axis("the footprint's shape", footprint.shape, len(chosen), int)
        footprint = window_array("footprint", footprint, len(chosen), bool)
    if window.structure is not None:
        structure = window_array("structure", window.structure, len(chosen), float)
        if footprint is not None and footprint.shape != structure.shape:
            raise RuntimeError(
                f"structure has shape {structure.shape}, and footprint {footprint.shape}"
            )
    if footprint is None and structure is None:
        size = box_size(window.size, len(chosen))
    elif structure is not None or (footprint is not None and not footprint.all()):
        one_mode(mode)
    options = filter_options(x, chosen, output, mode, cval, origin)
    return delivered(
        getattr(baseclass, name)(x, (size, lent(footprint), lent(structure)), options), output
    )


def _extreme_line(
    name: str,
    input: ArrayLike,
    size: int,
    axis: int,
    output: Output,
    mode: str,
    cval: float,
    origin: int,
) -> Array:
    x = real_input(input, output)
    axis = normalize_axis_index(axis, x.ndim)
    check_line(size, origin)
    return _extreme(name, x, _Window(size, None), output, one_mode(mode), cval, origin, axis)


def minimum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the least neighbour in a box or a footprint. A NaN among them gives NaN.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.minimum_filter(x, 3).tolist()
    [1, 1, 1, 1, 1, 2, 2]
    """
    window = _Window(size, footprint)
    return _extreme("minimum_filter", input, window, output, mode, cval, origin, axes)


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """Take the least of some neighbours along an axis.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.minimum_filter1d(x, 3).tolist()
    [1, 1, 1, 1, 1, 2, 2]
    """
    return _extreme_line("minimum_filter", input, size, axis, output, mode, cval, origin)


def maximum_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the greatest neighbour in a box or a footprint. A NaN among them gives NaN.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.maximum_filter(x, 3).tolist()
    [3, 4, 4, 5, 9, 9, 9]
    """
    window = _Window(size, footprint)
    return _extreme("maximum_filter", input, window, output, mode, cval, origin, axes)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """Take the greatest of some neighbours along an axis.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.maximum_filter1d(x, 3).tolist()
    [3, 4, 4, 5, 9, 9, 9]
    """
    return _extreme_line("maximum_filter", input, size, axis, output, mode, cval, origin)


def grey_erosion(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the least neighbour, after subtracting the heights in any ``structure``.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.grey_erosion(x, 3).tolist()
    [1, 1, 1, 1, 1, 2, 2]
    """
    window = _Window(size, footprint, structure)
    return _extreme("grey_erosion", input, window, output, mode, cval, origin, axes)


def grey_dilation(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the greatest neighbour in the reflected window, after adding any ``structure``.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.grey_dilation(x, 3).tolist()
    [3, 4, 4, 5, 9, 9, 9]
    """
    window = _Window(size, footprint, structure)
    return _extreme("grey_dilation", input, window, output, mode, cval, origin, axes)


def grey_opening(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Erode and then dilate, which removes bright details smaller than the window.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.grey_opening(x, 3).tolist()
    [1, 1, 1, 1, 2, 2, 2]
    """
    window = _Window(size, footprint, structure)
    return _extreme("grey_opening", input, window, output, mode, cval, origin, axes)


def grey_closing(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilate and then erode, which removes dark details smaller than the window.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.grey_closing(x, 3).tolist()
    [3, 3, 4, 4, 5, 9, 9]
    """
    window = _Window(size, footprint, structure)
    return _extreme("grey_closing", input, window, output, mode, cval, origin, axes)


def _ranked(
    input: ArrayLike,
    rank_among: Callable[[int], int],
    window: _Window,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Ints,
    axes: Axes,
) -> Array:
    window.check_given()
    x = real_input(input, output)
    chosen = chosen_axes(axes, x.ndim)
    size, footprint = None, None
    if window.footprint is not None:
        footprint = window_array("footprint", window.footprint, len(chosen), bool)
    else:
        size = per_axis("size", window.size, len(chosen), operator.index)
        if min(size, default=0) < 0:
            raise ValueError(f"negative dimensions are not allowed: the size is {size}")
    count = math.prod(size or ()) if footprint is None else int(footprint.sum())
    if not -count <= (rank := rank_among(count)) < count:
        raise RuntimeError(f"rank not within filter footprint size: it is {rank}, of {count}")
    if 0 < rank % count < count - 1 or (footprint is not None and not footprint.all()):
        one_mode(mode)
    options = filter_options(x, chosen, output, mode, cval, origin)
    return delivered(baseclass.rank_filter(x, rank, (size, lent(footprint), None), options), output)


def median_filter(
    input: ArrayLike,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the middle neighbour, or the greater of the middle two. A NaN among them gives NaN.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.median_filter(x, 3).tolist()
    [3, 3, 1, 4, 5, 5, 2]
    """
    window = _Window(size, footprint)
    return _ranked(input, lambda count: count // 2, window, output, mode, cval, origin, axes)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the neighbour that a sort would put at a rank, which may count from the end.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.rank_filter(x, -1, 3).tolist()
    [3, 4, 4, 5, 9, 9, 9]
    """
    rank, window = operator.index(rank), _Window(size, footprint)
    return _ranked(input, lambda _: rank, window, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Ints | None = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Take the neighbour that has a percentage of them below it.

    >>> x = nd.asarray([3, 1, 4, 1, 5, 9, 2])
    >>> nd.ndimage.percentile_filter(x, 20, 3).tolist()
    [1, 1, 1, 1, 1, 2, 2]
    """
    if percentile < -100 or percentile > 100:
        raise RuntimeError(f"invalid percentile {percentile}: it must be from -100 to 100")
    percent = percentile + 100 if percentile < 0 else percentile

    def rank_among(count: int) -> int:
        return min(int(count * percent / 100), count - 1)

    return _ranked(input, rank_among, _Window(size, footprint), output, mode, cval, origin, axes)
