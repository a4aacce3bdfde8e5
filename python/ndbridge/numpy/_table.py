"""The table of NumPy's functions that run on the device.

An implementation takes NumPy's parameters in NumPy's order, and leaves out those that it does
not support. A call goes to the host if it does not fit that signature, or on a HostOnlyError,
which ``require`` and data that no device holds raise. Nothing may have been written by then.
NumPy gives the result, or its own error. Any other exception reaches the caller. While an
implementation runs, its arrays' device is the default.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._array import Array, coerce
from .._runtime.errors import HostOnlyError

Implementation: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Implementation)

FUNCTIONS: dict[Any, Implementation] = {}
#: For ``ndbridge.numpy`` alone: what NumPy does not dispatch, or what must answer it otherwise.
NAMESPACE_ONLY: dict[Any, Implementation] = {}


def register(module: ModuleType, /, **implementations: Implementation) -> None:
    """Implement functions of a NumPy module, but for those that this version lacks."""
    for name, implementation in implementations.items():
        if hasattr(module, name):
            FUNCTIONS[getattr(module, name)] = implementation


def implements(implementation: _F) -> _F:
    """Implement the function of the same name in NumPy's main namespace."""
    register(np, **{implementation.__name__.rstrip("_"): implementation})
    return implementation


def register_in_namespace(module: ModuleType, /, **implementations: Implementation) -> None:
    for name, implementation in implementations.items():
        if hasattr(module, name):
            NAMESPACE_ONLY[getattr(module, name)] = implementation


def in_namespace(implementation: _F) -> _F:
    register_in_namespace(np, **{implementation.__name__.rstrip("_"): implementation})
    return implementation


def register_methods(*names: str) -> None:
    """Implement functions whose parameters are those of the method of the same name."""
    register(np, **{name: method(name) for name in names})


def method(name: str) -> Implementation:
    @functools.wraps(getattr(Array, name))  # for its signature
    def call(a: Any, /, *args: Any, **options: Any) -> Any:
        return getattr(coerce(a), name)(*args, **options)

    return call


def register_numpy_code(*names: str) -> None:
    """Keep NumPy's code for functions that use only attributes, indexing and dispatch."""
    register(np, **{name: getattr(np, name)._implementation for name in names})


def require(supported: object, case: str) -> None:
    """Send a case that the device does not support to the host."""
    if not supported:
        raise HostOnlyError(f"the device does not support {case}")
