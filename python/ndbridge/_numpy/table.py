"""The table of NumPy's functions that run on the device.

An implementation takes NumPy's parameters in NumPy's order, and leaves out those that it does
not support. Any TypeError from it, before it has written anything, sends the call to the host:
an unknown keyword, a dtype that the device lacks, or a failed ``require``. NumPy then gives the
result, or its own error. While an implementation runs, its arrays' device is the default.
"""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._convert import coerce

Implementation: TypeAlias = Callable[..., Any]
_F = TypeVar("_F", bound=Implementation)

FUNCTIONS: dict[Any, Implementation] = {}


def offer(module: ModuleType, /, **implementations: Implementation) -> None:
    """Implement functions of a NumPy module, but for those that this version lacks."""
    for name, implementation in implementations.items():
        if hasattr(module, name):
            FUNCTIONS[getattr(module, name)] = implementation


def implements(implementation: _F) -> _F:
    """Implement the function of the same name in NumPy's main namespace."""
    offer(np, **{implementation.__name__.rstrip("_"): implementation})
    return implementation


def offer_methods(*names: str) -> None:
    """Implement functions whose parameters are those of the method of the same name."""
    offer(np, **{name: method(name) for name in names})


def method(name: str) -> Implementation:
    return lambda a, /, *args, **options: getattr(coerce(a), name)(*args, **options)


def offer_own_code(*names: str) -> None:
    """Keep NumPy's code for functions that use only attributes, indexing and dispatch."""
    offer(np, **{name: getattr(np, name)._implementation for name in names})


def require(supported: object, case: str) -> None:
    """Send a case that the device does not support to the host."""
    if not supported:
        raise TypeError(f"the device does not support {case}")
