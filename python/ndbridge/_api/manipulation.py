"""The standard's manipulation functions."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_index

from .._array import Array, coerce, coerce_all, core
from .._array.shapes import as_shape, reshaped
from .._runtime.core import ArrayLike, Axes, Shape, runtime


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape that some shapes broadcast to."""
    return tuple(runtime.broadcast_shapes(shapes))


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """Return a read-only view that repeats x to fill a shape."""
    return core.broadcast_to(coerce(x), as_shape(shape))


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Return views of the arrays with one common shape."""
    given = coerce_all(arrays)
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else core.broadcast_to(x, shape) for x in given)


def concat(arrays: Sequence[ArrayLike], /, axis: int | None = 0) -> Array:
    """Join arrays along an axis, or flattened if it is None."""
    if axis is None:
        return core.concat(0, [core.reshape(x, -1) for x in coerce_all(arrays)])
    return core.concat(axis, coerce_all(arrays))


def stack(arrays: Sequence[ArrayLike], /, axis: int = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    return core.stack(axis, coerce_all(arrays))


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Split an array into its slices along an axis."""
    return tuple(core.moveaxis(coerce(x), axis, 0))


def expand_dims(x: ArrayLike, /, axis: int | tuple[int, ...] = 0) -> Array:
    """View x with axes of one element at the given places in the result."""
    return core.expand_dims(coerce(x), as_shape(axis))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """View x without the given axes of one element, or without all such axes."""
    return core.squeeze(coerce(x), axis)


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """View x with the given axes reversed, or all of them."""
    array = coerce(x)
    flipped = core.flip(array, axis)
    return flipped if flipped.ndim else array[()]


def moveaxis(
    x: ArrayLike, source: int | tuple[int, ...], destination: int | tuple[int, ...], /
) -> Array:
    """View x with some axes moved to new places."""
    return core.moveaxis(coerce(x), as_shape(source), as_shape(destination))


def permute_dims(x: ArrayLike, /, axes: tuple[int, ...]) -> Array:
    """View x with its axes in another order."""
    return core.transpose(coerce(x), as_shape(axes))


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """Give the elements, in C order, another shape: as a view where possible."""
    return reshaped(coerce(x), shape, copy)


def repeat(x: ArrayLike, repeats: int | ArrayLike, /, axis: int | None = None) -> Array:
    """Repeat each element along an axis, or those of the flattened array."""
    return Array.repeat(coerce(x, repeats), repeats, axis)


def roll(x: ArrayLike, /, shift: int | tuple[int, ...], axis: Axes = None) -> Array:
    """Shift the elements along axes, with wrap-around; or flattened, if axis is None."""
    array = coerce(x)
    if axis is None:
        return core.reshape(roll(core.reshape(array, -1), shift, 0), array.shape)
    shifts, axes = as_shape(shift), as_shape(axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"roll: {len(shifts)} shifts do not match {len(axes)} axes")
    for by, one in zip(shifts, axes, strict=True):
        extent = array.shape[normalize_axis_index(one, array.ndim)]
        array = core.roll(array, by % max(extent, 1), one)
    return array if axes else core.copy(array, "K")


def tile(x: ArrayLike, repetitions: int | tuple[int, ...], /) -> Array:
    """Repeat the whole array along each axis."""
    return core.tile(coerce(x), as_shape(repetitions))
