"""Binary morphology, and connected components."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._array import Array, baseclass, coerce
from .._runtime.core import ArrayLike, runtime
from .._runtime.device import get_default_device
from .._runtime.dtypes import DType
from ._arguments import (
    Axes,
    Ints,
    Output,
    chosen_axes,
    delivered,
    is_array,
    lent,
    on_host,
    per_axis,
    real_input,
    result_dtype,
    window_array,
)


def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """Make a 3 by 3 by ... mask, true where at most ``connectivity`` indices are off centre.

    >>> nd.ndimage.generate_binary_structure(2, 1).astype(int).tolist()
    [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    """
    structure: Array = baseclass.binary_structure(
        get_default_device()._number, operator.index(rank), int(connectivity)
    )
    return structure


def _morph(
    name: str,
    input: ArrayLike,
    structure: ArrayLike | None,
    iterations: int,
    mask: ArrayLike | None,
    output: Output,
    border_value: int,
    origin: Ints,
    axes: Axes,
) -> Array:
    x = real_input(input, mask, output)
    chosen = chosen_axes(axes, x.ndim)
    if structure is not None:
        structure = window_array("structure", structure, len(chosen), bool)
    if mask is not None and (mask := coerce(mask, x)).shape != x.shape:
        raise RuntimeError(f"mask and input must have equal sizes, not {mask.shape} and {x.shape}")
    dtype = result_dtype(output, x.shape)
    if dtype is not None and dtype.kind == "c":
        raise TypeError("Complex output type not supported")
    origins = per_axis("origin", origin, len(chosen), operator.index)
    extents = (3,) * len(chosen) if structure is None else structure.shape
    if len(chosen) < x.ndim:  # The structure's axes are the chosen ones in ascending order.
        extents = tuple(extents[sorted(chosen).index(axis)] for axis in chosen)
    if any(not -(n // 2) <= o <= (n - 1) // 2 for o, n in zip(origins, extents, strict=True)):
        raise IndexError(f"the origin {origin} lies outside a structure of shape {extents}")
    steps = 0 if name == "binary_fill_holes" else max(operator.index(iterations), 0) or -1
    options = (chosen, origins, lent(structure), steps, mask, bool(border_value))
    result = getattr(baseclass, name)(x, options)
    return delivered(result if dtype is None else result.astype(dtype, copy=False), output)


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Keep the elements whose neighbours under a structure are all true.

    Fewer than 1 ``iterations`` repeats until nothing changes. Only elements under ``mask`` change.
    ``brute_force`` chooses between two ways to one result in SciPy, and there is one way here.

    >>> x = nd.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0])
    >>> nd.ndimage.binary_erosion(x).astype(int).tolist()
    [0, 0, 1, 0, 0, 0, 0, 0, 0]
    """
    return _morph(
        "binary_erosion", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Spread each true element over a structure. The arguments are ``binary_erosion``'s.

    >>> x = nd.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0])
    >>> nd.ndimage.binary_dilation(x).astype(int).tolist()
    [1, 1, 1, 1, 1, 1, 1, 0, 0]
    """
    return _morph(
        "binary_dilation", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Erode and then dilate, which removes objects smaller than the structure.

    >>> x = nd.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0])
    >>> nd.ndimage.binary_opening(x).astype(int).tolist()
    [0, 1, 1, 1, 0, 0, 0, 0, 0]
    """
    return _morph(
        "binary_opening", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Ints = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Dilate and then erode, which fills holes smaller than the structure.

    >>> x = nd.asarray([0, 1, 1, 1, 0, 1, 0, 0, 0])
    >>> nd.ndimage.binary_closing(x).astype(int).tolist()
    [0, 1, 1, 1, 1, 1, 0, 0, 0]
    """
    return _morph(
        "binary_closing", input, structure, iterations, mask, output, border_value, origin, axes
    )


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilate within a mask until nothing changes.

    >>> x, mask = nd.asarray([1, 0, 0, 0, 0]), nd.asarray([1, 1, 1, 0, 1])
    >>> nd.ndimage.binary_propagation(x, mask=mask).astype(int).tolist()
    [1, 1, 1, 0, 0]
    """
    return binary_dilation(input, structure, -1, mask, output, border_value, origin, axes=axes)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Output = None,
    origin: Ints = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Make true whatever cannot be reached from outside through false elements.

    >>> nd.ndimage.binary_fill_holes(nd.asarray([0, 1, 0, 1, 0])).astype(int).tolist()
    [0, 1, 1, 1, 0]
    """
    return _morph("binary_fill_holes", input, structure, 0, None, output, 0, origin, axes)


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Output = None) -> Any:
    """Number the connected sets of nonzero elements from 1, and count them.

    This gives the labels and the count, or only the count if ``output`` is an array.

    >>> labels, count = nd.ndimage.label(nd.asarray([[1, 0, 1], [1, 0, 0]]))
    >>> labels.tolist(), count
    ([[1, 0, 2], [1, 0, 0]], 2)
    """
    x = real_input(input, output)
    if structure is not None and (structure := on_host(structure, bool)).ndim != x.ndim:
        raise RuntimeError(
            f"structure and input must have equal rank, not {structure.ndim} and {x.ndim}"
        )
    if (
        structure is not None
        and set(structure.shape) == {3}
        and x.size
        and (structure != np.flip(structure)).any()
    ):
        raise AssertionError("the structure is not symmetric")  # SciPy's choice of class
    if is_array(output) and (shape := getattr(output, "shape", None)) != x.shape:
        raise ValueError(f"output shape not correct: it is {shape}, not {x.shape}")
    dtype = result_dtype(output, x.shape)
    labels, count = runtime.label(x, lent(structure))
    if dtype is not None:
        if count > _most_labels(dtype):
            raise RuntimeError(
                f"insufficient bit-depth in requested output type for {count} labels"
            )
        labels = delivered(labels.astype(dtype, copy=False), output)
    return count if is_array(output) else (labels, count)


def _most_labels(dtype: DType) -> int:
    if dtype.kind in "fc":
        return 2 << int(np.finfo(dtype).nmant)
    return 1 if dtype.kind == "b" else int(np.iinfo(dtype).max)
