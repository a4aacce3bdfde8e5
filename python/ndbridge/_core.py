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

__all__ = ["Array", "ArrayLike", "Axes", "Order", "Shape", "ask", "connect", "core", "plain"]

ArrayLike: TypeAlias = Any
Axes: TypeAlias = int | tuple[int, ...] | None
Shape: TypeAlias = int | tuple[int, ...] | list[int]
Order: TypeAlias = Literal["K", "A", "C", "F"]

_Result = TypeVar("_Result")


class _Functions(Generic[_Result]):
    def __init__(self, *, keeps_class: bool) -> None:
        self._keeps_class = keeps_class

    def __getattr__(self, name: str) -> Callable[..., _Result]:
        if name.startswith("_"):
            raise AttributeError(name)
        function = _shim.bind(name, self._keeps_class)
        setattr(self, name, function)
        return function


#: Functions that give an array, of the most derived class among the arguments.
core: _Functions[Array] = _Functions(keeps_class=True)
#: The same functions, giving a plain Array.
plain: _Functions[Array] = _Functions(keeps_class=False)
#: Functions that give anything else.
ask: _Functions[Any] = _Functions(keeps_class=False)


def connect(array_class: type[Array]) -> None:
    """Tell the shim what it needs to know. The core itself starts on first use."""
    path = os.path.join(os.path.dirname(os.path.abspath(_shim.__file__)), "libndbridge.so")
    _shim.configure(path, array_class, BY_NUMBER, make_error, threading.main_thread().ident)
    os.register_at_fork(before=_shim.expect_fork)
