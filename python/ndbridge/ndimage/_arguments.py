"""Turns SciPy's arguments into the core's, and raises SciPy's errors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._array import Array, coerce
from .._array.out import write_out
from .._array.transfer import HostArray, asnumpy, borrow, refuse_masked
from .._runtime.core import ArrayLike
from .._runtime.device import Device
from .._runtime.dtypes import DType, DTypeLike, supported
from .._runtime.errors import warn_user

Output: TypeAlias = "Array | np.ndarray[Any, Any] | DTypeLike | None"
Ints: TypeAlias = int | Sequence[int]
Floats: TypeAlias = float | Sequence[float]
Modes: TypeAlias = str | Sequence[str]
Axes: TypeAlias = Ints | None

_T = TypeVar("_T")

_BORDERS = {  # as bridge numbers them
    "reflect": 0,
    "grid-mirror": 0,
    "mirror": 1,
    "nearest": 2,
    "grid-wrap": 3,
    "grid-constant": 4,
    "wrap": 5,
    "constant": 6,
}


def border(mode: str) -> int:
    if not isinstance(mode, str) or mode not in _BORDERS:
        raise RuntimeError(f"boundary mode not supported: {mode!r} is not among {list(_BORDERS)}")
    return _BORDERS[mode]


def one_mode(mode: Modes) -> str:
    if not isinstance(mode, str) and isinstance(mode, Iterable):
        raise RuntimeError("A sequence of modes is not supported by this filter and window")
    return mode


def per_axis(name: str, value: Any, count: int, convert: Callable[[Any], _T]) -> tuple[_T, ...]:
    """Take one value for all the axes, or one for each."""
    if isinstance(value, Array):
        value = value.tolist()
    if isinstance(value, (str, int, float)) or value is None or not np.iterable(value):
        return (convert(value),) * count
    values = list(value)
    if len(values) != count:
        raise RuntimeError(
            "sequence argument must have length equal to input rank: "
            f"{name} has {len(values)} values for {count} axes"
        )
    return tuple(map(convert, values))


def chosen_axes(axes: Axes, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    given = [operator.index(axis) for axis in (axes if isinstance(axes, Iterable) else (axes,))]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range for {ndim} dimensions")
    chosen = tuple(axis % ndim for axis in given)
    if len(set(chosen)) != len(chosen):
        raise ValueError(f"axes must be unique, not {axes}")
    return chosen


def on_host(value: ArrayLike, dtype: DTypeLike | None = None) -> HostArray:
    """Take weights, a footprint or a matrix, which are read on the host and so are no operands."""
    refuse_masked(value)
    host = asnumpy(value)
    return np.array(host, dtype or (complex if host.dtype.kind == "c" else float), order="C")


def lent(host: HostArray | None) -> Array | None:
    """Show the core a host array, with no transfer."""
    return None if host is None else borrow(host, Device("cpu"))


def window_array(
    name: str, value: ArrayLike, count: int, dtype: DTypeLike | None = None
) -> HostArray:
    window = on_host(value, dtype)
    if window.ndim != count:
        raise RuntimeError(f"{name}.ndim ({window.ndim}) must match len(axes) ({count})")
    if window.size == 0:
        raise RuntimeError(f"{name} must not be empty")
    return window


def real_input(value: ArrayLike, *beside: ArrayLike) -> Array:
    x: Array = coerce(value, *beside)
    if x.dtype.kind == "c":
        raise TypeError("Complex type not supported")
    return x


def is_array(output: Output) -> bool:
    return isinstance(output, (Array, np.ndarray))


def result_dtype(output: Any, shape: tuple[int, ...], is_complex: bool = False) -> DType | None:
    """Check ``output``, and give the dtype that it asks for."""
    if output is None:
        return None
    if is_array(output) and output.shape != shape:
        raise RuntimeError(f"output shape not correct: it is {output.shape}, not {shape}")
    dtype = output.dtype if is_array(output) else np.dtype(output)
    if dtype.kind not in "biufc":
        raise RuntimeError(f"output must have numeric dtype, not {dtype}")
    if is_complex and dtype.kind != "c":
        if is_array(output) or isinstance(output, str):
            raise RuntimeError(f"output must have complex dtype, not {dtype}")
        warn_user("promoting specified output dtype to complex", UserWarning)
        dtype = np.promote_types(dtype, np.complex64)
    return supported(dtype)


def delivered(result: Array, output: Output) -> Array:
    return write_out(result, output) if is_array(output) else result


def fill_value(cval: complex, x: Array, weights: HostArray | None = None) -> complex:
    if isinstance(cval, (int, float)):
        return complex(cval)
    if x.dtype.kind != "c" and np.iscomplexobj(cval):
        error = ValueError if weights is not None and weights.dtype.kind == "c" else TypeError
        raise error("Cannot provide a complex-valued cval when the input is real.")
    if isinstance(cval, str):
        raise TypeError(f"cval must be a number, not {cval!r}")
    return complex(cval)


def filter_options(
    x: Array,
    axes: tuple[int, ...],
    output: Output,
    mode: Modes,
    cval: complex,
    origin: Ints = 0,
    weights: HostArray | None = None,
) -> tuple[Any, ...]:
    """Give the fields of bridge's FilterOptions."""
    is_complex = x.dtype.kind == "c" or (weights is not None and weights.dtype.kind == "c")
    return (
        axes,
        per_axis("mode", mode, len(axes), border),
        fill_value(cval, x, weights),
        per_axis("origin", origin, len(axes), operator.index),
        result_dtype(output, x.shape, is_complex),
    )


def box_size(size: Ints, count: int) -> tuple[int, ...]:
    """Take the sizes of a filter that works an axis at a time, and skips those up to 1."""
    return per_axis("size", size, count, lambda n: int(n) if n > 1 else 1)


def check_line(size: int, origin: int) -> None:
    if operator.index(size) < 1:
        raise RuntimeError(f"incorrect filter size: {size} is less than 1")
    if not 0 <= size // 2 + origin < size:
        raise ValueError(f"invalid origin {origin} for a size of {size}")
