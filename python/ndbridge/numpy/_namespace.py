"""Makes the functions of ``ndbridge.numpy`` out of NumPy's and the table.

NumPy dispatches a call only if it holds a device array. These run on the device in any case.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from .. import random
from .._array import Array, coerce
from .._host.fallback import arrays_in
from .._runtime.device import Device, get_default_device
from .._runtime.errors import HostOnlyError
from .._runtime.guard import transfer_guard
from . import _classes, _files, _grids, _random, _ufunc_object  # noqa: F401 (_files fills the table)
from ._arguments import arranged, belongs_elsewhere, is_number
from ._functions import run_function
from ._shortcuts import IN_NAMESPACE
from ._table import FUNCTIONS, NAMESPACE_ONLY, Implementation

#: Names that are not functions, and differ from NumPy's.
OBJECTS: dict[str, Any] = {
    "c_": _grids.c_,
    "flatiter": _classes.flatiter,
    "mgrid": _grids.mgrid,
    "ndarray": _classes.ndarray,
    "nditer": _classes.nditer,
    "ogrid": _grids.ogrid,
    "r_": _grids.r_,
    "ufunc": _ufunc_object.ufunc,
    "vectorize": _classes.vectorize,
}
#: These give no array that a device could hold, and so are NumPy's own.
UNCHANGED = {
    *("asmatrix", "base_repr", "binary_repr", "broadcast_shapes", "can_cast"),
    *("common_type", "datetime_data", "format_float_positional", "format_float_scientific"),
    *("frompyfunc", "get_include", "get_printoptions", "getbufsize", "geterr", "geterrcall"),
    *("info", "iscomplexobj", "isdtype", "isrealobj", "issubdtype", "iterable"),
    *("may_share_memory", "mintypecode", "ndim", "printoptions", "promote_types", "result_type"),
    *("set_printoptions", "setbufsize", "seterr", "seterrcall", "shape", "shares_memory"),
    *("show_config", "show_runtime", "size", "typename"),
}
#: To call one of these is to ask for a transfer, so the guard lets it pass.
EXPLICIT = {
    *("array2string", "array_repr", "array_str", "frombuffer", "fromfile", "fromiter"),
    *("fromregex", "fromstring", "genfromtxt", "load", "loadtxt", "save", "savetxt", "savez"),
    "savez_compressed",
}
# These take any library's array, and give one of ours.
_CONVERTING = {
    *("array", "asarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray"),
    *("from_dlpack", "require"),
}
_TAKING_LIKE = {
    *("arange", "array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "empty"),
    *("eye", "frombuffer", "fromfile", "fromfunction", "fromiter", "fromstring", "full"),
    *("genfromtxt", "identity", "loadtxt", "ones", "require", "tri", "zeros"),
}
_TAKING_DEVICE = {
    *("arange", "asanyarray", "asarray", "empty", "eye", "fftfreq", "full", "linspace", "ones"),
    *("rfftfreq", "zeros"),
}
# The first argument of these is a sequence of arrays.
_JOINING = {
    *("block", "column_stack", "concatenate", "dstack", "histogramdd", "hstack", "lexsort"),
    *("multi_dot", "ravel_multi_index", "row_stack", "select", "stack", "vstack"),
}
# The first argument of any other function in the table is an array to read.
_FIRST_AS_GIVEN = {
    *_TAKING_LIKE,
    *_JOINING,
    *("bincount", "copyto", "einsum", "fill_diagonal", "geomspace", "ix_", "linspace", "logspace"),
    *("meshgrid", "nan_to_num", "place", "put", "put_along_axis", "putmask"),
}
# Given only numbers, these give NumPy's scalar, as ufuncs do.
_ELEMENTWISE = {
    *("allclose", "angle", "around", "clip", "fix", "imag", "isclose", "iscomplex", "isneginf"),
    *("isposinf", "isreal", "nan_to_num", "real", "round", "sinc"),
}


def make(source: ModuleType, name: str, module: str) -> Any:
    """Return what stands for a name of one of NumPy's modules."""
    theirs = getattr(source, name)
    if source is np and name in OBJECTS:
        return OBJECTS[name]
    if theirs is np.random.RandomState:
        return _random.RandomState
    if source is np.random and name in random.__all__:
        return getattr(random, name)
    if isinstance(theirs, np.ufunc):
        return _ufunc_object.wrap(theirs)
    if isinstance(theirs, type) or not callable(theirs) or (source is np and name in UNCHANGED):
        return theirs
    return _wrap(theirs, module)


@functools.cache  # An alias is the same object, as in NumPy.
def _wrap(function: Any, module: str) -> Callable[..., Any]:
    name = function.__name__
    implementation = NAMESPACE_ONLY.get(function) or FUNCTIONS.get(function)
    reads_first = function in FUNCTIONS.keys() - NAMESPACE_ONLY and name not in _FIRST_AS_GIVEN

    def call(*args: Any, **options: Any) -> Any:
        receiver, device = None, None
        if options:
            if name in _TAKING_LIKE and (receiver := options.pop("like", None)) is not None:
                if not isinstance(receiver, Array):
                    return function(*args, **options, like=receiver)
                device = receiver.device
            if name in _TAKING_DEVICE and (chosen := options.pop("device", None)) is not None:
                device = Device(chosen)
            args, options = arranged(function, args, options)
        given = (*args, *options.values())
        if name in _JOINING and args and isinstance(args[0], list | tuple):
            given = (*args[0], *arrays_in(args[0]), *given[1:])
        for x in given:
            if isinstance(x, Array):
                receiver = x if receiver is None else receiver
            elif belongs_elsewhere(x) and name not in _CONVERTING:
                return function(*args, **options)
        if receiver is None and name in _ELEMENTWISE and all(map(_is_plain, given)):
            return function(*args, **options)
        chosen_implementation = implementation
        # A number beside an array stays one, since it takes that array's dtype.
        if reads_first and args and (receiver is None or not is_number(args[0])):
            try:
                args = (coerce(args[0], receiver), *args[1:])
                receiver = args[0]
            except HostOnlyError:
                chosen_implementation = None
        if receiver is None and name in _CONVERTING and args:
            receiver = _first_leaf(args[0])
        if device is None:
            device = get_default_device() if receiver is None else receiver.device
        return run_function(function, chosen_implementation, args, options, device, receiver)

    wrapper = transfer_guard("allow")(call) if name in EXPLICIT else call
    if function in IN_NAMESPACE:
        wrapper = _with_shortcut(IN_NAMESPACE[function], wrapper)
    functools.update_wrapper(wrapper, function, ("__name__", "__doc__"), ())
    if implementation is not None and ">>>" in (implementation.__doc__ or ""):
        wrapper.__doc__ = implementation.__doc__
    wrapper.__module__, wrapper.__qualname__ = module, name  # by which it pickles
    return wrapper


def _with_shortcut(shortcut: Implementation, general: Implementation) -> Implementation:
    def call(*args: Any, **options: Any) -> Any:
        try:
            result = shortcut(*args, **options)
        except TypeError:
            result = None
        return general(*args, **options) if result is None else result

    return call


def _is_plain(x: object) -> bool:
    return x is None or is_number(x)


def _first_leaf(nested: Any) -> Array | None:
    """Return the device array that nested lists start with, if they do."""
    for _ in range(64):  # NumPy's most axes. A list may hold itself.
        if isinstance(nested, list | tuple) and nested:
            nested = nested[0]
    return nested if isinstance(nested, Array) else None
