"""Fusion over memory that other libraries can see."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ._array import Array
from ._runtime.core import baseclass, runtime


@contextmanager
def lease(*arrays: Array) -> Iterator[None]:
    """Promise that, within a block, no other library writes the memory that these arrays share.

    Work that reads them then fuses, where it would otherwise run one operation at a time. A value
    that is still pending when the block ends keeps a copy of what it reads.
    """
    for array in arrays:
        if not isinstance(array, Array):
            raise TypeError(
                f"lease: takes ndbridge arrays, not {type(array).__name__}: "
                "import it with nd.from_dlpack"
            )
    with ExitStack() as leases:
        for array in arrays:
            # A view, since assigning to a shape or resizing gives an array another handle.
            view = baseclass.index(array, ...)
            if runtime.lease(view):
                leases.callback(runtime.end_lease, view)
        yield
