"""Answers ``__array_function__``."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from .._array import Array
from .._array.operands import is_foreign
from .._host.fallback import arrays_in, run_on_host
from .._runtime.device import Device, default_device, get_default_device
from .._runtime.errors import HostOnlyError
from . import (
    _creation,  # noqa: F401 (each fills the table)
    _einsum,  # noqa: F401 (each fills the table)
    _elementwise,  # noqa: F401 (each fills the table)
    _extensions,  # noqa: F401 (each fills the table)
    _histograms,  # noqa: F401 (each fills the table)
    _indices,  # noqa: F401
    _joining,  # noqa: F401 (each fills the table)
    _nan_reductions,  # noqa: F401 (each fills the table)
    _padding,  # noqa: F401 (each fills the table)
    _products,  # noqa: F401 (each fills the table)
    _ranges,  # noqa: F401 (each fills the table)
    _reductions,  # noqa: F401 (each fills the table)
    _sorting,  # noqa: F401 (each fills the table)
    _statistics,  # noqa: F401 (each fills the table)
    _views,  # noqa: F401 (each fills the table)
    _writing,  # noqa: F401 (each fills the table)
)
from ._arguments import arranged, run
from ._shortcuts import SHORTCUTS
from ._table import FUNCTIONS, Implementation

# The functions that make, copy or view arrays, and so can give a true 0-d one.
_GIVE_ARRAYS = {
    *("array", "asanyarray", "asarray", "astype", "block", "broadcast_to", "copy", "empty"),
    *("empty_like", "expand_dims", "full", "full_like", "imag", "isin", "moveaxis", "ones"),
    *("ones_like", "pad", "real", "reshape", "resize", "roll", "rollaxis", "select", "squeeze"),
    *("tensordot", "tile", "transpose", "where", "zeros", "zeros_like"),
    *("asarray_chkfinite", "from_dlpack", "fromfunction", "cov", "load", "require"),
}


def call_function(
    function: Any,
    types: Collection[type],
    args: tuple[Any, ...],
    options: dict[str, Any],
    receiver: Array | None = None,
) -> Any:
    """Run a NumPy function for the array that NumPy asked, which may be ``like=``."""
    if (shortcut := SHORTCUTS.get(function)) is not None:
        try:
            if (result := shortcut(*args, **options)) is not None:
                return result
        except TypeError:
            pass
    if len(types) > 1 and any(is_foreign(cls, "__array_function__") for cls in types):
        return NotImplemented
    if receiver is None:
        receiver = next(iter(arrays_in((args, options))), None)
    device = get_default_device() if receiver is None else receiver.device
    return run_function(function, FUNCTIONS.get(function), args, options, device, receiver)


def run_function(
    function: Any,
    implementation: Implementation | None,
    args: tuple[Any, ...],
    options: dict[str, Any],
    device: Device,
    receiver: Array | None,
) -> Any:
    """Run an implementation of a NumPy function on a device, or else the function on the host."""
    reason = None
    if implementation is not None:
        positional, keywords = arranged(function, args, options) if options else (args, options)
        try:
            if device is get_default_device():
                result = run(implementation, positional, keywords)
            else:
                with default_device(device):
                    result = run(implementation, positional, keywords)
            return _as_numpy_gives(result, function, (args, options))
        except HostOnlyError as error:
            reason = str(error)
        except np.exceptions.AxisError:
            if receiver is None or receiver.ndim:
                raise
            reason = "an axis of a 0-d array"  # which some of NumPy's functions allow
    name = f"{function.__module__}.{function.__name__}"
    on_host = getattr(function, "_implementation", function)
    return run_on_host(name, on_host, args, options, device, reason)


def _as_numpy_gives(result: Any, function: Any, arguments: Any) -> Any:
    """Turn a result without axes into a scalar, unless it is an output."""
    if not isinstance(result, Array) or result.ndim or result._is_scalar:
        return result
    if function.__name__ in _GIVE_ARRAYS or any(result is x for x in arrays_in(arguments)):
        return result
    return result[()]
