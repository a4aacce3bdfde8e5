"""Calls into the Go core, whose functions are the tables in pyext/core."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from . import _shim
from ._dtypes import BY_NUMBER
from ._errors import make_error

if TYPE_CHECKING:
    from ._array import Array
else:
    # Array's methods are built on the modules that import this name, so at run
    # time they test for its base, which has no other subclass.
    Array = _shim.Handle

__all__ = [
    "Array",
    "ArrayLike",
    "Axes",
    "Order",
    "Shape",
    "as_scalar",
    "ask",
    "connect",
    "core",
    "plain",
]

ArrayLike: TypeAlias = Any
Axes: TypeAlias = int | tuple[int, ...] | None
Shape: TypeAlias = int | tuple[int, ...] | list[int]
Order: TypeAlias = Literal["K", "A", "C", "F"]

_Result = TypeVar("_Result")

# These give a scalar only for a scalar. The others compute, and any result without axes is one.
_REARRANGING = frozenset(
    (
        *("astype", "copy", "copy_as", "expand_dims", "imag_view", "moveaxis", "real_view"),
        *("reinterpret", "reshape", "reshape_view", "squeeze", "transpose"),
    )
)
# As in NumPy, these never give a scalar. Indexing decides by its key.
_NEVER_SCALAR = frozenset(("broadcast_to", "index", "isin", "tensordot", "tile", "view"))


def as_scalar(fresh: Array, is_scalar: bool = True) -> Array:
    """Have a new array stand for NumPy's scalar, if it has no axes."""
    fresh._is_scalar = is_scalar and fresh.ndim == 0
    return fresh


def _after_scalar(result: Array) -> Array:
    """Keep a scalar a scalar, and share its memory with no array."""
    return core.copy(result, "C") if result.ndim else as_scalar(result)


def _bind_as_numpy(name: str) -> Callable[..., Any]:
    if name in _REARRANGING:
        return _shim.bind(name, True, False, _after_scalar)
    return _shim.bind(name, True, name not in _NEVER_SCALAR)


class _Functions(Generic[_Result]):
    def __init__(self, bind: Callable[[str], Callable[..., _Result]]) -> None:
        self._bind = bind

    def __getattr__(self, name: str) -> Callable[..., _Result]:
        if name.startswith("_"):
            raise AttributeError(name)
        function = self._bind(name)
        setattr(self, name, function)
        return function


#: Functions that give an array, of the most derived class among the arguments, and a scalar
#: where NumPy gives one.
core: _Functions[Array] = _Functions(_bind_as_numpy)
#: The same functions, giving a plain Array that is no scalar.
plain: _Functions[Array] = _Functions(lambda name: _shim.bind(name, False))
#: Functions that give anything else.
ask: _Functions[Any] = _Functions(lambda name: _shim.bind(name, False))


def connect(array_class: type[Array]) -> None:
    """Tell the shim what it needs to know. The core itself starts on first use."""
    path = os.path.join(os.path.dirname(os.path.abspath(_shim.__file__)), "libndbridge.so")
    _shim.configure(path, array_class, BY_NUMBER, make_error, threading.main_thread().ident)
    os.register_at_fork(before=_shim.expect_fork)
