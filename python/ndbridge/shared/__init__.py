"""NumPy arrays in memory that a device can use.

``ndarray`` is a true ``numpy.ndarray``. Every NumPy function is here under its own name, takes
an ndbridge ``device=``, and gives this type wherever NumPy would give an ndarray.
"""

import sys as _sys
import typing as _typing

from . import _functions, _numba
from ._array import ndarray as ndarray
from ._functions import (
    asarray as asarray,
    empty as empty,
    empty_like as empty_like,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)


def __getattr__(name: str) -> _typing.Any:
    found = _functions.numpy_names() if name == "__all__" else _functions.look_up(name)
    globals()[name] = found
    return found


def __dir__() -> "list[str]":
    return _functions.numpy_names()


ndarray.__numba_array_subtype_dispatch__ = _numba.RegisterOnLookup()
# numba.typeof neither loads extensions nor reads the attribute that registers the type.
if "numba" in _sys.modules:
    _numba.register()
