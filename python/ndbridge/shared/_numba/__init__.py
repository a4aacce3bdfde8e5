"""Keeps shared arrays in compiled code. Only ``register`` imports Numba."""

import importlib
import sys

from .._array import ndarray


def register() -> None:
    """Teach Numba the type and its constructors. This starts neither Go nor OpenCL.

    Numba calls it through the ``numba_extensions`` entry point.
    """
    importlib.import_module(".constructors", __name__)


class RegisterOnLookup:
    """Numba types an argument before it loads its extensions, but reads this first."""

    def __get__(self, instance: object, owner: type) -> bool:
        if "numba" in sys.modules:
            register()
            ndarray.__numba_array_subtype_dispatch__ = True
        return True
