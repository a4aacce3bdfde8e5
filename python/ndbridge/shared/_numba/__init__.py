"""Keeps shared arrays in compiled code. Only ``register`` imports Numba."""

import importlib


def register() -> None:
    """Teach Numba the type and its constructors. This starts neither Go nor OpenCL.

    Numba calls it through the ``numba_extensions`` entry point.
    """
    importlib.import_module(".constructors", __name__)
