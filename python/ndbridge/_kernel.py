"""Running work: pending results, and the user's own OpenCL C."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._convert import device_among
from ._core import Array, Shape, ask
from ._creation import as_shape

_evaluate = ask.evaluate


def evaluate(*arrays: Array) -> None:
    """Run what is pending for these arrays, and wait for it."""
    _evaluate(*arrays)


class Kernel:
    """A ``__kernel`` function in OpenCL C, built on first use for each device.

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
        ask.run_kernel(number, self.source, self.name, as_shape(global_size), groups, operands)

    def __repr__(self) -> str:
        return f"<ndbridge.Kernel {self.name}>"
