"""NumPy's classes that have to know of device arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array
from .._array.convert import as_class
from .._array.dlpack import host_view
from .._array.indexing import Flat
from .._host.fallback import arrays_in, map_leaves, run_on_host
from .._runtime.core import Shape
from .._runtime.device import get_default_device
from .._runtime.dtypes import SUPPORTED, DTypeLike
from ._files import over_host_memory

flatiter = Flat


class _AnyArray(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        if cls is ndarray:
            return issubclass(subclass, Array | np.ndarray)
        return super().__subclasscheck__(subclass)


class ndarray(Array, metaclass=_AnyArray):
    """Makes an ``ndbridge.Array`` with any contents, as ``empty`` does.

    To ``isinstance``, device arrays and NumPy's are both of this class.
    """

    __module__ = "ndbridge.numpy"
    __slots__ = ()

    def __new__(
        cls,
        shape: Shape,
        dtype: DTypeLike | None = None,
        buffer: Any = None,
        offset: int = 0,
        strides: Any = None,
        order: Any = None,
    ) -> Any:
        if cls is ndarray and np.dtype(dtype) not in SUPPORTED:
            return np.ndarray(shape, dtype, buffer, offset, strides, order)
        if buffer is not None:
            made = over_host_memory(np.ndarray(shape, dtype, buffer, offset, strides, order))
        elif strides is not None:
            raise ValueError("ndarray: strides= needs buffer=, since a device lays out its arrays")
        else:
            made = xp.empty(shape, dtype, order)
        return made if cls is ndarray else as_class(made, cls, None)


class vectorize(np.vectorize):
    """Calls a Python function for each element, on the host, and gives device arrays."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        if not callable(self.pyfunc):  # This call gives the function to a decorator.
            return super().__call__(*args, **options)
        arrays = arrays_in((args, options))
        device = arrays[0].device if arrays else get_default_device()
        return run_on_host("numpy.vectorize", super().__call__, args, options, device)


def nditer(op: Any, *args: Any, **options: Any) -> Any:
    """Iterate as NumPy does: over a cpu array's memory, or else over a read-only host copy."""

    def on_host(x: Any) -> Any:
        if not isinstance(x, Array):
            return x
        if x.device.id == "cpu":
            return host_view(x)
        copy = np.asarray(x)
        copy.flags.writeable = False  # so that a write raises, and is not lost
        return copy

    return np.nditer(map_leaves(on_host, op), *args, **options)
