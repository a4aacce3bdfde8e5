"""A device array that pickles, copies and converts like any Python object.

The namespace follows the Array API standard. Importing it starts neither Go nor OpenCL.
"""

import importlib as _importlib
import sys as _sys
import types as _types
import typing as _typing

from . import _api, _frozen
from ._api import *  # noqa: F403
from ._api import __array_namespace_info__ as __array_namespace_info__
from ._array import Array as Array
from ._array.hooks import hooks as _hooks
from ._array.transfer import asnumpy as asnumpy
from ._kernel import Kernel as Kernel, evaluate as evaluate
from ._lease import lease as lease
from ._runtime.device import (
    Device as Device,
    default_device as default_device,
    devices as devices,
    get_default_device as get_default_device,
    set_default_device as set_default_device,
)
from ._runtime.errors import (
    BuildError as BuildError,
    TransferError as TransferError,
    TransferWarning as TransferWarning,
    UnsupportedError as UnsupportedError,
)
from ._runtime.guard import stats as stats, transfer_guard as transfer_guard
from ._runtime.profiling import (
    empty_pool as empty_pool,
    profile as profile,
    synchronize as synchronize,
)

__version__ = "0.2.0"
__array_api_version__ = "2025.12"

_hooks.namespace = _sys.modules[__name__]
_hooks.modules = {
    "call_function": "ndbridge.numpy._functions",
    "call_ufunc": "ndbridge.numpy._ufuncs",
    "correct_xarray": "ndbridge._xarray",
    "reduce_array": "ndbridge._io.pickle",
    "tokenize": "ndbridge._dask.tokens",
}
_frozen.install()

if _typing.TYPE_CHECKING:
    from . import (
        fft as fft,
        go as go,
        linalg as linalg,
        ndimage as ndimage,
        numpy as numpy,
        random as random,
        shared as shared,
    )
    from ._io.files import (
        load as load,
        save as save,
        savez as savez,
        savez_compressed as savez_compressed,
    )
    from .numpy._beyond_standard import *  # noqa: F403
else:
    __all__ = sorted({*_api.__all__, *(name for name in globals() if name[0] != "_")})
    for _name in __all__:  # A function pickles by its module, and only this one is public.
        if isinstance(globals()[_name], _types.FunctionType):
            globals()[_name].__module__ = __name__
    __all__ += ["load", "save", "savez", "savez_compressed"]

    # These load on first use, to keep the import short.
    _SUBMODULES = ("fft", "go", "linalg", "ndimage", "numpy", "random", "shared")
    # xarray looks for these in the namespace. NumPy's own dispatch to the device.
    _FROM_NUMPY = ("cross", "einsum", "gradient", "lib", "median", "pad", "quantile", "transpose")

    def __getattr__(name: str) -> object:
        if name in _FROM_NUMPY:
            return getattr(_importlib.import_module("numpy"), name)
        if name in _SUBMODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name in __all__:
            function = getattr(_importlib.import_module("._io.files", __name__), name)
            function.__module__ = __name__
            return function
        if name[0] != "_" and name in _beyond_standard():
            return getattr(_importlib.import_module(".numpy", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def _beyond_standard() -> frozenset[str]:
        return _importlib.import_module(".numpy._names", __name__).beyond_standard()

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__, *_SUBMODULES, *_beyond_standard()})
