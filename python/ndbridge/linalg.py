"""The standard's linear algebra.

Products, norms, ``trace``, ``diagonal``, ``cross``, ``cholesky``, ``det``, ``inv``, ``slogdet`` and
``solve`` run on the device; on cpu, the last five are NumPy's LAPACK on the array's own memory. The
other decompositions run on the host. They keep dtype and device, and count as implicit transfers.
On cuda, cuSOLVER does ``svd``, ``svdvals``, ``qr``, ``eigh`` and ``eigvalsh`` if it is installed.
"""

from __future__ import annotations

import math
import operator
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from numpy.linalg import LinAlgError

from ._api import statistics
from ._api.creation import eye
from ._api.manipulation import broadcast_to, moveaxis, stack, unstack
from ._api.products import matmul, matrix_transpose, tensordot, vecdot
from ._array import Array, baseclass, coerce, coerce_all, core
from ._array.promotion import result_type
from ._array.reductions import reduce
from ._host.decompositions import in_device_library
from ._host.routines import on_host
from ._runtime.core import ArrayLike, Axes, as_scalar
from ._runtime.dtypes import DTypeLike

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


# On the device


def _matrices(name: str, x: ArrayLike) -> Array:
    array = coerce(x)
    if array.ndim < 2:
        raise LinAlgError(f"{name}: needs two or more dimensions, not {array.ndim}")
    return array


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """Return the cross products of the vectors of three elements along an axis."""
    a, b = moveaxis(coerce(x1, x2), axis, -1), moveaxis(coerce(x2, x1), axis, -1)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: takes vectors of 3 elements, not {a.shape[-1]} and {b.shape[-1]}")
    u, v = unstack(a, axis=-1), unstack(b, axis=-1)
    return stack([u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """Return a read-only view of a diagonal of each matrix."""
    return core.diagonal(_matrices("diagonal", x), offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """Add up a diagonal of each matrix."""
    return statistics.sum(core.diagonal(_matrices("trace", x), offset), -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Multiply each element of one vector by each of another."""
    a, b = coerce(x1, x2), coerce(x2, x1)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: takes two vectors, not shapes {a.shape} and {b.shape}")
    return a[:, None] * b


def matrix_power(x: ArrayLike, n: int, /) -> Array:
    """Raise each square matrix to an integer power. A negative one inverts it first."""
    base, n = _matrices("matrix_power", x), operator.index(n)
    if base.shape[-1] != base.shape[-2]:
        raise LinAlgError(f"matrix_power: takes square matrices, not shape {base.shape}")
    if n == 0:
        identity = eye(base.shape[-1], dtype=base.dtype, device=base.device)
        return broadcast_to(identity, base.shape).copy()
    if n < 0:
        base, n = inv(base), -n
    power = base.copy() if n == 1 else base
    for bit in f"{n:b}"[1:]:
        power = power @ power
        if bit == "1":
            power = power @ base
    return power


def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """Return the norm of order ord over some axes, or over all."""
    if isinstance(ord, str):
        raise ValueError(f"vector_norm: the order must be a number, not {ord!r}")
    return reduce(core.vector_norm, coerce(x), axis, keepdims, float(ord))


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """Return a norm of each matrix. Orders 2, -2 and "nuc" run on the host."""
    array = _matrices("matrix_norm", x)
    if ord in ("fro", None):
        return vector_norm(array, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        return _array("matrix_norm", array, keepdims=keepdims, ord=ord)
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"matrix_norm: there is no norm of order {ord!r}")
    norm = core.matrix_norm(array, float(ord))
    return norm[..., None, None] if keepdims else norm


# Decompositions, and what is built on them

_ON_EVERY_DEVICE = ("cholesky", "det", "inv", "slogdet", "solve")


def _on_device(name: str, a: Array, *others: Array, upper: bool = False) -> Any:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{name}: the last two axes must be square, and the shape is {a.shape}")
    if upper:
        return baseclass.cholesky(a.mT).mT.copy()
    result = getattr(baseclass, name)(a, *others)
    return tuple(map(as_scalar, result)) if name == "slogdet" else as_scalar(result)


def _lapack(name: str, *given: ArrayLike, **options: Any) -> Any:
    function, native, arrays = getattr(np.linalg, name), name in _ON_EVERY_DEVICE, coerce_all(given)
    if native and arrays[0].device.id != "cpu":
        return _on_device(name, *arrays, **options)
    if (done := in_device_library(name, *arrays, **options)) is not None:
        return done
    return on_host(f"linalg.{name}", function, *arrays, native_to_cpu=native, **options)


def _array(name: str, *arrays: ArrayLike, **options: Any) -> Array:
    return cast("Array", _lapack(name, *arrays, **options))


def _complex(x: Array) -> Array:
    return x.astype(result_type(x, 1j), copy=False)


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """Factor each positive-definite matrix into a triangle and its adjoint.

    >>> nd.linalg.cholesky(nd.asarray([[4, 2], [2, 2]])).tolist()
    [[2.0, 0.0], [1.0, 1.0]]
    """
    return _array("cholesky", x, upper=upper)


def det(x: ArrayLike, /) -> Array:
    """Compute the determinant of each matrix.

    >>> round(float(nd.linalg.det(nd.asarray([[1, 2], [4, 4]]))))
    -4
    """
    return _array("det", x)


def eig(x: ArrayLike, /) -> EigResult:
    """Compute each matrix's eigenvalues and eigenvectors, as complex numbers, on the host."""
    return EigResult._make(map(_complex, _lapack("eig", x)))


def eigh(x: ArrayLike, /) -> EigResult:
    """Compute each Hermitian matrix's ascending eigenvalues and its eigenvectors.

    It runs on the host, or on cuda in cuSOLVER if that is installed.
    """
    return EigResult._make(_lapack("eigh", x))


def eigvals(x: ArrayLike, /) -> Array:
    """Compute each matrix's eigenvalues, as complex numbers, on the host."""
    return _complex(_array("eigvals", x))


def eigvalsh(x: ArrayLike, /) -> Array:
    """Compute each Hermitian matrix's ascending eigenvalues.

    It runs on the host, or on cuda in cuSOLVER if that is installed.
    """
    return _array("eigvalsh", x)


def inv(x: ArrayLike, /) -> Array:
    """Invert each matrix.

    >>> nd.linalg.inv(nd.asarray([[2, 0], [0, 4]])).tolist()
    [[0.5, 0.0], [0.0, 0.25]]
    """
    return _array("inv", x)


def matrix_rank(x: ArrayLike, /, *, rtol: ArrayLike | None = None) -> Array:
    """Count each matrix's singular values above rtol times the greatest, on the host."""
    return _array("matrix_rank", x, rtol=rtol)


def pinv(x: ArrayLike, /, *, rtol: ArrayLike | None = None) -> Array:
    """Compute each pseudo-inverse, on the host. Singular values are cut as in ``matrix_rank``."""
    return _array("pinv", x, rtol=rtol)


def qr(x: ArrayLike, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Factor each matrix into orthonormal columns and an upper triangle.

    It runs on the host, or on cuda in cuSOLVER if that is installed.
    """
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: mode must be 'reduced' or 'complete', not {mode!r}")
    return QRResult._make(_lapack("qr", x, mode=mode))


def slogdet(x: ArrayLike, /) -> SlogdetResult:
    """Compute each determinant's sign and the logarithm of its size.

    >>> float(nd.linalg.slogdet(nd.asarray([[1, 2], [4, 4]])).sign)
    -1.0
    """
    return SlogdetResult._make(_lapack("slogdet", x))


def solve(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Solve ``x1 @ result == x2`` for one vector or for matrices.

    >>> nd.linalg.solve(nd.asarray([[1, 2], [4, 4]]), nd.asarray([5, 12])).tolist()
    [1.0, 2.0]
    """
    return _array("solve", x1, x2)


def svd(x: ArrayLike, /, *, full_matrices: bool = True) -> SVDResult:
    """Compute each matrix's singular value decomposition.

    It runs on the host, or on cuda in cuSOLVER if that is installed.
    """
    return SVDResult._make(_lapack("svd", x, full_matrices=full_matrices))


def svdvals(x: ArrayLike, /) -> Array:
    """Compute each matrix's descending singular values.

    It runs on the host, or on cuda in cuSOLVER if that is installed.
    """
    return _array("svdvals", x)
