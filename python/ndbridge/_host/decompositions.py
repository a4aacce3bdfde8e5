"""Spares the host the decompositions that a cuda device's own library can do."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import Array
from .._runtime.core import runtime


def _like_numpys(name: str, results: tuple[Array, ...]) -> Any:
    if len(results) < 2:
        return results[0] if results else None
    return _result_class(name)(*results)


@functools.cache
def _result_class(name: str) -> Any:
    return type(getattr(np.linalg, name)(np.eye(1)))


# These have NumPy's parameters, and give no arrays for what the host should do.


def _svd(
    x: Array, full_matrices: Any = True, compute_uv: Any = True, hermitian: Any = False
) -> Any:
    return () if hermitian else runtime.library_svd(x, bool(compute_uv), bool(full_matrices))


def _qr(x: Array, mode: str = "reduced") -> Any:
    return runtime.library_qr(x, mode == "complete") if mode in ("reduced", "complete") else ()


def _eigh(vectors: bool, x: Array, UPLO: str = "L") -> Any:
    return runtime.library_eigh(x, vectors) if UPLO == "L" else ()


_ROUTINES: dict[str, Callable[..., Any]] = {
    "svd": _svd,
    "svdvals": lambda x: _svd(x, compute_uv=False),
    "qr": _qr,
    "eigh": functools.partial(_eigh, True),
    "eigvalsh": functools.partial(_eigh, False),
}


def in_device_library(name: str, x: object, *args: Any, **options: Any) -> Any:
    """Return what ``numpy.linalg``'s function of this name would, or None to use the host."""
    if name not in _ROUTINES or not isinstance(x, Array) or not x.device._is_cuda:
        return None
    return _like_numpys(name, _ROUTINES[name](x, *args, **options))
