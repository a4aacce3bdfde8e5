"""NumPy's rules for the transforms of ``ndbridge.fft`` and the solvers of ``ndbridge.linalg``."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from .. import fft, linalg
from .._array import Array, coerce_all, write_out
from .._host.decompositions import in_device_library
from .._host.routines import on_host
from .._runtime.core import ArrayLike
from ._einsum import einsum
from ._table import Implementation, register, require

_SlogdetResult: Any = type(np.linalg.slogdet(np.empty((0, 0))))


def _along_one_axis(name: str) -> Implementation:
    def transform(
        a: ArrayLike, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None
    ) -> Array:
        result = getattr(fft, name)(a, n, axis, "backward" if norm is None else norm)
        return write_out(result, out)

    return transform


def _over_axes(name: str, usual: tuple[int, int] | None) -> Implementation:
    def transform(
        a: ArrayLike, s: Any = None, axes: Any = usual, norm: Any = None, out: Any = None
    ) -> Array:
        result = getattr(fft, name)(a, s, axes, "backward" if norm is None else norm)
        return write_out(result, out)

    return transform


def _matrices(*given: ArrayLike) -> list[Array]:
    """Convert as NumPy's solvers do: integers become the default float, and halves are refused."""
    arrays = coerce_all(given)
    if any(x.dtype == np.float16 for x in arrays):
        raise TypeError("array type float16 is unsupported in linalg")
    return [x if x.dtype.kind in "fc" else x * 1.0 for x in arrays]


def _in_lapack(name: str) -> Implementation:
    """Keep NumPy's own function, which on cpu then reads the arrays where they are."""
    function = getattr(np.linalg, name)

    @functools.wraps(function)  # for its signature
    def call(a: ArrayLike, /, *rest: Any, **options: Any) -> Any:
        require(not any(isinstance(x, Array) for x in rest), "an array for this option")
        (matrices,) = _matrices(a)
        if (done := in_device_library(name, matrices, *rest, **options)) is not None:
            return done
        return on_host(
            f"numpy.linalg.{name}",
            lambda *x, **given: function(*x, *rest, **given),
            matrices,
            **options,
        )

    return call


def _multi_dot(arrays: Any, *, out: Any = None) -> Array:
    factors = coerce_all(arrays)
    ranks = [x.ndim for x in factors]
    require(len(ranks) > 1 and {*ranks} <= {1, 2} and 1 not in ranks[1:-1], "these factors")
    operands: list[Any] = []  # for einsum, which finds the cheapest order
    for i, factor in enumerate(factors):
        operands += factor, [i, i + 1] if factor.ndim == 2 else [max(i, 1)]
    require(len(factors) < 52, "so many factors")
    require(all(x.shape[-1] == y.shape[0] for x, y in itertools.pairwise(factors)), "these shapes")
    return write_out(einsum(*operands), out)


for _name in ("fft", "hfft", "ifft", "ihfft", "irfft", "rfft"):
    register(np.fft, **{_name: _along_one_axis(_name)})
for _name in ("fft", "ifft", "irfft", "rfft"):
    register(np.fft, **{f"{_name}2": _over_axes(f"{_name}n", (-2, -1))})
    register(np.fft, **{f"{_name}n": _over_axes(f"{_name}n", None)})
register(
    np.linalg,
    cholesky=lambda a, /, *, upper=False: linalg.cholesky(*_matrices(a), upper=upper),
    det=lambda a: linalg.det(*_matrices(a)),
    inv=lambda a: linalg.inv(*_matrices(a)),
    multi_dot=_multi_dot,
    slogdet=lambda a: _SlogdetResult(*linalg.slogdet(*_matrices(a))),
    solve=lambda a, b: linalg.solve(*_matrices(a, b)),
)
#: These keep NumPy's own rules and results, and run on the host.
IN_LAPACK = ("eig", "eigh", "eigvals", "eigvalsh", "pinv", "qr", "svd", "svdvals")
register(np.linalg, **{name: _in_lapack(name) for name in IN_LAPACK})
