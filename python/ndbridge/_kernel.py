"""Running work: pending results, and the user's own kernels."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Set, ValuesView
from typing import Any

import numpy as np

from ._array import Array
from ._array.operands import device_among
from ._array.shapes import as_shape
from ._runtime.core import Shape, runtime

_evaluate = runtime.evaluate
_CONTAINERS = (list, tuple, deque, Set, Mapping, ValuesView)


def evaluate(*arrays: Any) -> None:
    """Run what is pending for these arrays, and wait for it.

    They may be in lists, tuples, sets and the values of dicts, at any depth and among other things.
    """
    for array in arrays:
        if not isinstance(array, Array):
            arrays = _arrays_within(arrays)
            break
    _evaluate(*arrays)


def _arrays_within(given: tuple[object, ...]) -> tuple[Array, ...]:
    for item in given:
        if not isinstance(item, (Array, *_CONTAINERS)):
            raise TypeError(
                f"evaluate: takes ndbridge arrays and containers of them, not {type(item).__name__}"
            )
    seen: dict[int, object] = {}  # A container may hold itself.
    remaining = list(reversed(given))
    while remaining:
        item = remaining.pop()
        if isinstance(item, (Array, *_CONTAINERS)) and id(item) not in seen:
            seen[id(item)] = item
            if not isinstance(item, Array):
                remaining += reversed([*(item.values() if isinstance(item, Mapping) else item)])
    return tuple(item for item in seen.values() if isinstance(item, Array))


class Kernel:
    """A ``__kernel`` function in OpenCL C, built on first use for each device.

    On a ``cuda`` device it is a ``__global__`` function in CUDA C++.

    Call it as ``kernel(global_size, *args)``. A ``__global`` or ``__constant``
    pointer takes an array of its element type, seen in C order. A ``__local``
    pointer takes its number of bytes, and any other parameter a number. Nothing
    checks that the kernel stays within its arrays.
    """

    __module__ = "ndbridge"

    def __init__(self, source: str, name: str) -> None:
        if not isinstance(source, str) or not isinstance(name, str):
            raise TypeError("the source and the name of a kernel must be str")
        self.source = source
        self.name = name

    def __call__(self, global_size: Shape, *args: Any, local_size: Shape | None = None) -> None:
        """Start the kernel on its arrays' device, over one to three dimensions of work-items."""
        for position, arg in enumerate(args):
            if not isinstance(arg, Array | int | float | complex | np.number | np.bool_):
                raise TypeError(
                    f"kernel {self.name}: argument {position} must be an ndbridge array "
                    f"or a number, not {type(arg).__name__}"
                )
        groups = None if local_size is None else as_shape(local_size)
        # A number takes its parameter's type, whatever its own.
        operands = [arg.item() if isinstance(arg, np.generic) else arg for arg in args]
        number = device_among(args)._number
        runtime.run_kernel(number, self.source, self.name, as_shape(global_size), groups, operands)

    def __repr__(self) -> str:
        return f"<ndbridge.Kernel {self.name}>"
