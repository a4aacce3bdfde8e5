"""A device array that pickles, copies and converts like any Python object.

The namespace follows the Array API standard. Importing it starts neither Go nor OpenCL.
"""

import importlib as _importlib
import typing as _typing
from math import e, inf, nan, pi

from . import _dtypes, _elementwise
from ._array import Array
from ._convert import asarray
from ._creation import (
    arange,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from ._data_types import (
    __array_namespace_info__,
    astype,
    can_cast,
    finfo,
    iinfo,
    isdtype,
    result_type,
)
from ._device import Device, default_device, devices, get_default_device, set_default_device
from ._dlpack import from_dlpack
from ._dtypes import (
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._elementwise import *  # noqa: F403
from ._errors import BuildError, TransferError, TransferWarning, UnsupportedError
from ._guard import stats, transfer_guard
from ._indexing import take, take_along_axis
from ._kernel import Kernel, evaluate
from ._manipulation import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    concat,
    expand_dims,
    flip,
    moveaxis,
    permute_dims,
    repeat,
    reshape,
    roll,
    squeeze,
    stack,
    tile,
    unstack,
)
from ._products import matmul, matrix_transpose, tensordot, vecdot
from ._searching import (
    argmax,
    argmin,
    argsort,
    clip,
    count_nonzero,
    isin,
    nonzero,
    searchsorted,
    sort,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
    where,
)
from ._statistics import (
    all,
    any,
    cumulative_prod,
    cumulative_sum,
    diff,
    max,
    mean,
    min,
    prod,
    std,
    sum,
    var,
)
from ._transfer import asnumpy

__version__ = "0.1.0"
__array_api_version__ = "2025.12"

bool = _dtypes.bool_
newaxis = None

__all__ = [
    "Array",
    "BuildError",
    "Device",
    "Kernel",
    "TransferError",
    "TransferWarning",
    "UnsupportedError",
    "__array_namespace_info__",
    "all",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "asarray",
    "asnumpy",
    "astype",
    "bool",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "clip",
    "complex64",
    "complex128",
    "concat",
    "count_nonzero",
    "cumulative_prod",
    "cumulative_sum",
    "default_device",
    "devices",
    "diff",
    "e",
    "empty",
    "empty_like",
    "evaluate",
    "expand_dims",
    "eye",
    "finfo",
    "flip",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "full",
    "full_like",
    "get_default_device",
    "iinfo",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "isin",
    "linspace",
    "matmul",
    "matrix_transpose",
    "max",
    "mean",
    "meshgrid",
    "min",
    "moveaxis",
    "nan",
    "newaxis",
    "nonzero",
    "ones",
    "ones_like",
    "permute_dims",
    "pi",
    "prod",
    "repeat",
    "reshape",
    "result_type",
    "roll",
    "searchsorted",
    "set_default_device",
    "sort",
    "squeeze",
    "stack",
    "stats",
    "std",
    "sum",
    "take",
    "take_along_axis",
    "tensordot",
    "tile",
    "transfer_guard",
    "tril",
    "triu",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vecdot",
    "where",
    "zeros",
    "zeros_like",
]
__all__ += _elementwise.__all__
__all__ += ["load", "save", "savez", "savez_compressed"]

if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import go as go
    from . import linalg as linalg
    from . import shared as shared
    from ._files import load, save, savez, savez_compressed
else:
    # These load on first use, to keep the import short.
    _SUBMODULES = ("fft", "go", "linalg", "shared")
    # xarray looks for these in the namespace. NumPy's own dispatch to the device.
    _FROM_NUMPY = ("cross", "einsum", "gradient", "lib", "median", "pad", "quantile", "transpose")

    def __getattr__(name: str) -> object:
        if name in _FROM_NUMPY:
            return getattr(_importlib.import_module("numpy"), name)
        if name in _SUBMODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name in __all__:
            return getattr(_importlib.import_module("._files", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *_SUBMODULES})
