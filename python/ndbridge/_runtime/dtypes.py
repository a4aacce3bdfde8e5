"""The dtypes that devices hold, which are NumPy's own dtype objects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .errors import HostOnlyError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
else:
    DTypeLike = Any  # numpy.typing would lengthen the import of ndbridge.

__all__ = ["BY_NUMBER", "SUPPORTED", "DType", "DTypeLike", "require_numbers", "supported"]

DType: TypeAlias = "np.dtype[Any]"

bool_: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")

# In the order of internal/dtype.
_ALL = (
    *(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float16, float32, float64, complex64, complex128),
)
BY_NUMBER = (None, *_ALL)

#: Maps each equal spelling, in either byte order, to the object that the shim knows.
SUPPORTED = {spelling: dtype for dtype in _ALL for spelling in (dtype, dtype.newbyteorder())}

_KIND_NAMES = {
    "O": "object",
    "S": "string",
    "U": "string",
    "T": "string",
    "M": "datetime",
    "m": "timedelta",
    "V": "structured",
}


def supported(dtype: DTypeLike) -> DType:
    """Return the native dtype for any spelling of it, or raise TypeError."""
    given = np.dtype(dtype)
    found = SUPPORTED.get(given)
    if found is None or given.names is not None:
        kind = "structured" if given.names else _KIND_NAMES.get(given.kind, given.type.__name__)
        raise HostOnlyError(
            f"{kind} data (dtype {given}) is not supported: "
            "arrays hold bools, integers, and floats or complex numbers of up to double precision"
        )
    return found


def require_numbers(dtype: DType) -> None:
    """Refuse data that a cast would parse or reinterpret, rather than convert."""
    if dtype.kind not in "biufc" or dtype.names is not None:
        supported(dtype)
