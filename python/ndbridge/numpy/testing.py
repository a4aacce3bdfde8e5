"""``numpy.testing``, whose assertions here take device arrays as they do NumPy's."""

from __future__ import annotations

import functools as _functools
import typing as _typing

import numpy.testing as _testing

from .._array import Array as _Array
from .._host.fallback import map_leaves as _map_leaves

if _typing.TYPE_CHECKING:
    from numpy.testing import *  # noqa: F403
else:
    __all__ = list(_testing.__all__)

    def _on_host(x):
        if not isinstance(x, _Array):
            return x
        return x.numpy()[()] if x._is_scalar else x.numpy()

    def __getattr__(name):
        found = getattr(_testing, name) if name in __all__ else None
        if found is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if not name.endswith(("_equal", "_allclose", "_less", "_ulp", "_nulp", "_compare")):
            return found

        @_functools.wraps(found)
        def compare(*args, **options):
            __tracebackhide__ = True
            return found(*_map_leaves(_on_host, args), **_map_leaves(_on_host, options))

        return compare
