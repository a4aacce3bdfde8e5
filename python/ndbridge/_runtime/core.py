"""Calls into the Go core, whose functions are the tables in pyext/core."""

from __future__ import annotations

import _thread
import os
import sys
from collections.abc import Callable
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar, overload

from . import shim
from .dtypes import BY_NUMBER
from .errors import make_error

ArrayLike: TypeAlias = Any
Axes: TypeAlias = int | tuple[int, ...] | None
Shape: TypeAlias = int | tuple[int, ...] | list[int]
Order: TypeAlias = Literal["K", "A", "C", "F"]

_Array = TypeVar("_Array", bound=shim.Handle)
_Function = TypeVar("_Function")

# These give a scalar only for a scalar. The others compute, and any result without axes is one.
_REARRANGING = {
    *("astype", "copy", "copy_as", "expand_dims", "imag_view", "moveaxis", "real_view"),
    *("reinterpret", "reshape", "reshape_view", "squeeze", "transpose"),
}
# As in NumPy, these never give a scalar. Indexing decides by its key.
_NEVER_SCALAR = {"broadcast_to", "index", "isin", "tensordot", "tile", "view"}


def as_scalar(fresh: _Array, is_scalar: bool = True) -> _Array:
    """Have a new array stand for NumPy's scalar, if it has no axes."""
    fresh._is_scalar = is_scalar and fresh.ndim == 0
    return fresh


def _after_scalar(result: _Array) -> _Array:
    """Keep a scalar a scalar, and share its memory with no array."""
    return core.copy(result, "C") if result.ndim else as_scalar(result)


def _bind_as_numpy(name: str) -> Callable[..., Any]:
    if name == "apply":
        return shim.apply
    if name in _REARRANGING:
        return shim.bind(name, True, False, _after_scalar)
    return shim.bind(name, True, name not in _NEVER_SCALAR)


class Functions(Generic[_Function]):
    """The core's functions as attributes, each bound on first use."""

    def __init__(self, bind: Callable[[str], _Function]) -> None:
        self._bind = bind

    def __getattr__(self, name: str) -> _Function:
        if name.startswith("_"):
            raise AttributeError(name)
        function = self._bind(name)
        setattr(self, name, function)
        return function


class _KeepsClass(Protocol):
    @overload
    def __call__(self, x: _Array, /, *args: Any) -> _Array: ...
    @overload
    def __call__(self, operation: int, x: _Array, /, *args: Any) -> _Array: ...


#: Functions that give an array, of the most derived class among the arguments, and a scalar
#: where NumPy gives one.
core: Functions[_KeepsClass] = Functions(_bind_as_numpy)
#: The same functions, giving an Array that is of no subclass and no scalar.
baseclass: Functions[Callable[..., Any]] = Functions(shim.bind)
#: Functions that write, or give anything but one array.
runtime: Functions[Callable[..., Any]] = Functions(shim.bind)


def configure(array_class: type[shim.Handle]) -> None:
    """Tell the shim what it needs to know. The core itself starts on first use."""
    path = os.path.join(os.path.dirname(os.path.abspath(shim.__file__)), "libndbridge.so")
    threading = sys.modules.get("threading")  # If nothing has imported it, this is the main thread.
    main_thread = threading.main_thread().ident if threading else _thread.get_ident()
    shim.configure(path, array_class, BY_NUMBER, make_error, main_thread)
    os.register_at_fork(before=shim.expect_fork)
