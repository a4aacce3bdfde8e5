"""Which of NumPy's names are offered, and the hooks that make each one on first use."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType
from typing import Any

import numpy as np

#: NumPy's public names that are not offered, each with the reason.
ABSENT = {
    "core": "it is NumPy's private code",
    "ctypeslib": "a device array has no host address: give numpy.ctypeslib a.numpy()",
    "f2py": "it is a compiler, and has nothing to do with arrays",
    "nested_iters": "it would write to host copies: use nditer or ndindex",
    "test": "it runs NumPy's own tests",
}
SUBMODULES = ("fft", "lib", "linalg", "random", "testing")


def public_names(source: ModuleType) -> list[str]:
    absent = ABSENT if source is np else ()
    return sorted(name for name in source.__all__ if name[0] != "_" and name not in absent)


@functools.cache
def beyond_standard() -> frozenset[str]:
    """List the names that ``ndbridge`` takes from here if it lacks them: all but modules."""
    names = (name for name in public_names(np) if name in vars(np))  # The others are lazy modules.
    return frozenset(name for name in names if not isinstance(vars(np)[name], ModuleType))


def install(namespace: dict[str, Any], source: ModuleType) -> None:
    """Have a module offer the public names of one of NumPy's."""
    module, names = namespace["__name__"], public_names(source)

    def find(name: str) -> Any:
        if name not in names:
            reason = f": {ABSENT[name]}" if source is np and name in ABSENT else ""
            raise AttributeError(f"module {module!r} has no attribute {name!r}{reason}")
        if source is np and name in SUBMODULES:
            return importlib.import_module(f"{module}.{name}")
        made = importlib.import_module("ndbridge.numpy._namespace").make(source, name, module)
        return namespace.setdefault(name, made)

    namespace.update(__all__=names, __getattr__=find, __dir__=lambda: names)
