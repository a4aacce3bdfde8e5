"""The standard's indexing functions."""

from .._array import Array, coerce, core
from .._array.indexing import as_indices
from .._array.shapes import flat_if_no_axis
from .._runtime.core import ArrayLike


def take(x: ArrayLike, indices: ArrayLike, /, *, axis: int | None = None) -> Array:
    """Select elements along an axis, or from the flattened array."""
    x, axis = flat_if_no_axis(coerce(x, indices), axis)
    return core.take(x, as_indices(indices, x), axis)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, *, axis: int | None = -1) -> Array:
    """Select one element along an axis for each index, as ``argsort`` gives them."""
    x, axis = flat_if_no_axis(coerce(x, indices), axis)
    return core.take_along_axis(x, as_indices(indices, x), axis)
