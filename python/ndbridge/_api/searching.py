"""The standard's searching, sorting and set functions."""

from typing import Literal, NamedTuple, overload

from .._array import Array, apply, coerce, core
from .._array.operands import operand
from .._array.promotion import result_type
from .._array.reductions import reduce
from .._array.shapes import flat_if_no_axis
from .._runtime.core import ArrayLike, Axes, as_scalar, runtime
from .._runtime.operations import WHERE
from .creation import asarray


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Return the position of the first least element along an axis, or in the flat array."""
    return reduce(core.argmin, coerce(x), axis, keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Return the position of the first greatest element along an axis, or in the flat array."""
    return reduce(core.argmax, coerce(x), axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Count the elements over axes that are not zero."""
    return reduce(core.count_nonzero, coerce(x), axis, keepdims)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """Return, for each axis, the indices of the elements that are not zero."""
    return tuple(runtime.nonzero(coerce(x)))


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike, x1: ArrayLike = None, x2: ArrayLike = None, /
) -> Array | tuple[Array, ...]:
    """Choose from x1 where the condition holds, and from x2 elsewhere.

    Given only the condition, return ``nonzero(condition)``, as NumPy does.
    """
    if x1 is None and x2 is None:
        return nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("where: give both x1 and x2, or neither")
    return as_scalar(apply(WHERE, coerce(condition, x1, x2), x1, x2), False)  # as in NumPy


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """Limit the elements to a range. Bounds of x's own kind leave its dtype as it is."""
    array = coerce(x, min, max)
    clipped = core.clip(array, *(None if b is None else operand(b, array) for b in (min, max)))
    if clipped.dtype is not array.dtype and clipped.dtype.kind == array.dtype.kind:
        return core.astype(clipped, array.dtype)
    return clipped


def _pair(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Make arrays of two arguments, of which one may be a Python scalar."""

    def beside(x: ArrayLike, other: ArrayLike) -> Array:
        if type(x) in (float, complex) and isinstance(other, Array):
            return asarray(x, result_type(other, x), other.device)
        return coerce(x, other)

    return beside(x1, x2), beside(x2, x1)


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Return where each value of x2 would go in the ascending vector x1."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    ascending, values = _pair(x1, x2)
    if sorter is not None:
        ascending = core.take(ascending, coerce(sorter, ascending), 0)
    return core.searchsorted(ascending, values, side == "right")


def sort(
    x: ArrayLike, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """Sort along an axis, with NaN as the greatest. The sort is always stable."""
    return core.sort(*flat_if_no_axis(coerce(x), axis), bool(descending))


def argsort(
    x: ArrayLike, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True
) -> Array:
    """Return the positions that would sort x along an axis. The sort is always stable."""
    return core.argsort(*flat_if_no_axis(coerce(x), axis), bool(descending))


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Say for each element of x1 whether it is in x2."""
    found = core.isin(*_pair(x1, x2))
    return ~found if invert else found


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_values(x: ArrayLike, /) -> Array:
    """Return the distinct elements, sorted. Every NaN is distinct."""
    return core.unique(coerce(x))


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """Return the sorted distinct elements, with where and how often each occurs."""
    return UniqueAllResult._make(runtime.unique_all(coerce(x)))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """Return the sorted distinct elements, and how often each occurs."""
    found = unique_all(x)
    return UniqueCountsResult(found.values, found.counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """Return the sorted distinct elements, and which of them each element is."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)
