"""Matrix products, by the core or by NumPy's BLAS."""

from __future__ import annotations

import math
import platform
from typing import Any, cast

import numpy as np

from .._runtime import shim
from .._runtime.blas import fork_guard
from .._runtime.core import ArrayLike, as_scalar, baseclass, core, runtime
from .._runtime.device import narrow
from .._runtime.operations import MULTIPLY
from .._runtime.profiling import host_work
from .base import AnyArray, ArrayBase
from .convert import NATIVE
from .dlpack import host_view
from .operands import coerce
from .out import write_out
from .promotion import cast_to, result_type

# Below this many multiplications, sharing memory costs more than BLAS saves.
_LEAST_BLAS_WORK = 1 << 16
# On x86-64 the core's real products keep up with BLAS to this size, or to any where one side is a
# vector, and fold a stack into one matrix. The shim's operators.c has these limits too.
_HAS_VECTOR_PRODUCTS, _LEAST_REAL_BLAS_WORK = platform.machine() == "x86_64", 1 << 22
_LEAST_EINSUM_WORK = 1 << 19  # NumPy also takes time to read the plan.


def matrix_product(a: AnyArray, b: Any) -> AnyArray:
    large = a.size * b.size >= _LEAST_BLAS_WORK and b.device.id == "cpu"
    product: AnyArray | None = _by_blas(a, b) if large else None
    return core.matmul(a, b) if product is None else product


def _by_blas(a: Any, b: Any) -> Any:
    """Have NumPy's BLAS multiply large cpu arrays in place, with no transfer."""
    if not (a.ndim and b.ndim and a.device is b.device and {type(a), type(b)} <= NATIVE):
        return None
    depth, columns = b.shape[-2:] if b.ndim > 1 else (b.size, 1)
    work = math.prod(a.shape[-2:]) * columns
    by_vector = columns == 1 or work == depth * columns
    if depth != a.shape[-1] or work < _LEAST_BLAS_WORK:
        return None
    dtype = result_type(a, b)
    if dtype.char not in "fdFD":
        return None
    if dtype.kind == "f" and _HAS_VECTOR_PRODUCTS and (work < _LEAST_REAL_BLAS_WORK or by_vector):
        return None
    batch = runtime.broadcast_shapes((a.shape[:-2], b.shape[:-2]))
    shape = (*batch, *a.shape[-2:-1], *b.shape[-1:][: b.ndim - 1])
    out = baseclass.empty(a._device_number, dtype, shape, None, 0)
    left, right, product = (host_view(x) for x in (cast_to(a, dtype), cast_to(b, dtype), out))
    with fork_guard(), np.errstate(all="ignore"), host_work("matmul by BLAS", a.nbytes + b.nbytes):
        np.matmul(left, right, out=product)
    return as_scalar(out)


def contraction(subscripts: str, path: list[list[int]] | None, operands: list[Any]) -> Any:
    """Compute einsum of arrays of one dtype. NumPy's BLAS runs a plan with large cpu products."""
    first = operands[0]
    if (
        first.device.id == "cpu"
        and first.dtype.char in "fdFD"
        and math.prod(x.size for x in operands) >= _LEAST_EINSUM_WORK
        and all(type(x) in NATIVE and x.device is first.device for x in operands)
    ):
        steps, shape, work = runtime.einsum_plan(subscripts, path, operands)
        if work >= _LEAST_EINSUM_WORK:
            out = baseclass.empty(first._device_number, first.dtype, shape, None, 0)
            hosts, order = map(host_view, operands), ["einsum_path", *steps]
            size = sum(x.nbytes for x in operands)
            with fork_guard(), np.errstate(all="ignore"), host_work("einsum by BLAS", size):
                np.einsum(subscripts, *hosts, out=host_view(out), optimize=order)
            return as_scalar(out)
    return core.einsum(first, subscripts, path, operands[1:])


def dot(a: AnyArray, other: ArrayLike, out: Any = None) -> AnyArray:
    """Compute NumPy's dot, whose output must be just like the result."""
    if out is None and (small := shim.try_dot(a, other)) is not None:
        return cast("AnyArray", small)
    b: ArrayBase = coerce(other, a)
    if a.ndim == 0 or b.ndim == 0:
        product = core.apply(MULTIPLY, a, b)
    else:
        product = matrix_product(a, b) if b.ndim <= 2 else core.tensordot(a, b, -1, -2)
    if out is None:
        return product
    if isinstance(out, ArrayBase | np.ndarray) and not (
        narrow(out.dtype, product.device) == product.dtype and out.flags.c_contiguous
    ):
        raise ValueError(f"dot: the output must be a C-contiguous array of {product.dtype}")
    return write_out(product, out)
