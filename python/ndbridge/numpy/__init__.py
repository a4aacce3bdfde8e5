"""NumPy's dispatch protocols.

``ufuncs`` and ``functions`` answer NumPy. They try the device first, from the tables that the
other modules fill, and give whatever it cannot do to ``fallback``.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["call_function", "call_ufunc"]

if TYPE_CHECKING:
    from .functions import call_function
    from .ufuncs import call_ufunc
else:
    # The tables load on first use, to keep the import of ndbridge short.
    _MODULES = {"call_function": ".functions", "call_ufunc": ".ufuncs"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
        return found
