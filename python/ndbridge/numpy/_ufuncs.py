"""Answers ``__array_ufunc__``."""

from __future__ import annotations

import functools
import math
import sys
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, apply, baseclass, coerce
from .._array.convert import as_class
from .._array.operands import is_foreign, operand
from .._array.operators import DISPATCHED
from .._host.fallback import arrays_in, run_on_host
from .._runtime.core import ArrayLike, as_scalar, runtime
from .._runtime.device import default_device, get_default_device, narrow
from .._runtime.dtypes import DType, supported
from .._runtime.errors import HostOnlyError
from .._runtime.operations import UFUNCS
from . import _nan_reductions, _reductions
from ._arguments import NO_VALUE, is_scalar, run
from ._table import Implementation, method, require
from ._ufunc_at import IN_PLACE, apply_at, at_on_device, is_sparse
from ._writing import as_mask, store

_COMPOSED: dict[str, Implementation] = {
    "deg2rad": lambda x: x * (math.pi / 180),
    "degrees": lambda x: x * (180 / math.pi),
    "divmod": divmod,
    "exp2": lambda x: 2**x,
    "fabs": abs,
    "float_power": pow,
    "fmax": lambda x, y: xp.where((x >= y) | xp.isnan(y), x, y),
    "fmin": lambda x, y: xp.where((x <= y) | xp.isnan(y), x, y),
    "heaviside": lambda x, y: xp.where(x == 0, y, xp.maximum(xp.sign(x), 0)),
    "matmul": xp.matmul,
    "matvec": lambda m, v: xp.matmul(m, v[..., None])[..., 0],
    "rad2deg": lambda x: x * (180 / math.pi),
    "radians": lambda x: x * (math.pi / 180),
    "rint": xp.round,  # which by itself would leave integers as they are
    "vecdot": xp.vecdot,
    "vecmat": lambda v, m: xp.matmul(v.conj()[..., None, :], m)[..., 0, :],
}
#: Ufuncs that are built from others. They get arrays of the dtypes of NumPy's loop.
COMPOSED = {getattr(np, name): f for name, f in _COMPOSED.items() if hasattr(np, name)}
#: Ufuncs that are one operation of the core.
OPERATIONS = {getattr(np, name): number for name, number in UFUNCS.items() if name not in _COMPOSED}
DISPATCHED.update(OPERATIONS)

_SPECIAL = ("erf", "erfc", "expit", "gammaln", "logit")

REDUCTIONS: dict[np.ufunc, Implementation] = {
    np.add: _reductions.sum_,
    np.multiply: _reductions.prod,
    np.maximum: _reductions.max_,
    np.minimum: _reductions.min_,
    np.fmax: _nan_reductions.nanmax,
    np.fmin: _nan_reductions.nanmin,
    np.logical_and: _reductions.all_,
    np.logical_or: _reductions.any_,
}
ACCUMULATIONS: dict[np.ufunc, Implementation] = {
    np.add: method("cumsum"),
    np.multiply: method("cumprod"),
}


def call_ufunc(ufunc: np.ufunc, how: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Run a ufunc, or the method of it that ``how`` names."""
    given = (*inputs, *options.get("out", ()), options.get("where"))
    if any(is_foreign(type(x), "__array_ufunc__") for x in given):
        return NotImplemented
    device = next(x for x in given if isinstance(x, Array)).device
    reason = None
    if ufunc.__name__ in _SPECIAL:
        _learn_special(ufunc)
    if how in _METHODS and (ufunc in OPERATIONS or ufunc in COMPOSED):
        try:
            with default_device(device):
                return _METHODS[how](ufunc, *inputs, **options)
        except HostOnlyError as error:
            reason = str(error)
    name = ufunc.__name__ if how == "__call__" else f"{ufunc.__name__}.{how}"
    name = f"numpy.{name}" if getattr(np, ufunc.__name__, None) is ufunc else f"the ufunc {name}"
    if how == "at" and is_sparse(*inputs[:2]):
        return apply_at(name, ufunc, *inputs)
    result = run_on_host(name, getattr(ufunc, how), inputs, options, device, reason)
    return _in_class(result, given) if how == "__call__" and options.get("subok", True) else result


def _learn_special(ufunc: np.ufunc) -> None:
    """Add one of SciPy's ufuncs to the table when it is first met, so as never to import SciPy."""
    name = ufunc.__name__
    if ufunc not in COMPOSED and getattr(sys.modules.get("scipy.special"), name, None) is ufunc:

        def compute(x: Array) -> Any:
            require(x.dtype.kind == "f", "complex numbers")
            return getattr(xp, name)(x)

        COMPOSED[ufunc] = compute


def _in_class(result: Any, given: tuple[Any, ...]) -> Any:
    """Give fresh results the most derived class among the arguments."""
    if isinstance(result, tuple):
        return tuple(_in_class(part, given) for part in result)
    if not isinstance(result, Array) or any(result is x for x in given):
        return result
    parent = max(arrays_in(given), key=lambda x: len(type(x).__mro__))
    return as_class(result, type(parent), parent)


def _call(
    ufunc: np.ufunc,
    *inputs: ArrayLike,
    out: tuple[Any, ...] = (),
    where: ArrayLike = True,
    dtype: Any = None,
    casting: str = "same_kind",
    order: Any = "K",
    subok: bool = True,
    **core_axes: Any,
) -> Any:
    outputs = out or (None,) * ufunc.nout
    # On the host, this takes one transfer and not three.
    require(all(x is None or isinstance(x, Array) for x in outputs), "a host array as out=")
    require(
        core_axes.keys() <= ({"axis"} if ufunc is np.vecdot else set()),
        f"the keywords {', '.join(core_axes)}",
    )
    require(where is True or ufunc.signature is None, "where= here")
    operation, usual = OPERATIONS.get(ufunc), dtype is None and casting == "same_kind"
    if operation is not None and usual and out and where is True:
        runtime.apply_into(operation, out[0], *(operand(x) for x in inputs))
        return out[0]
    if operation is None or not usual or out:
        inputs = _cast_for_loop(ufunc, inputs, outputs, dtype, casting)
    compute = COMPOSED[ufunc] if operation is None else functools.partial(apply, operation)
    if ufunc.__name__ in ("matvec", "vecmat"):
        require(coerce(inputs[ufunc.__name__ == "vecmat"]).ndim > 1, "a vector for the matrix")
    results = run(compute, inputs, core_axes) if core_axes else compute(*inputs)
    mask = None if where is True else as_mask(where)

    if order == "A":
        order = "F" if all(coerce(x).flags.f_contiguous for x in inputs if np.ndim(x)) else "C"

    def finish(result: Array, target: Array | None) -> Array:
        if target is not None:
            require(ufunc.signature is None or target.shape == result.shape, "this shape of out=")
            require(result.ndim <= target.ndim, "this shape of out=")
            return store(target, result, mask)
        if mask is not None:  # The other elements may hold anything.
            result = xp.where(mask, result, result)
        if order not in ("K", None):
            require(order in ("C", "F"), f"order={order!r}")
            result = result.astype(result.dtype, order, copy=False)
        return as_scalar(result if subok else baseclass.view(result))

    if ufunc.nout == 1:
        return finish(results, outputs[0])
    return tuple(map(finish, results, outputs))


def _cast_for_loop(
    ufunc: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...], dtype: Any, casting: str
) -> tuple[Array, ...]:
    """Convert the inputs as NumPy would, which also checks the rule of casting."""
    weak = (int, float, complex)
    values: list[Any] = [x if type(x) in weak else coerce(x) for x in inputs]
    # In NumPy 2.4, resolve_dtypes crashes the process on Python's types under this rule.
    require(casting != "equiv" or all(type(x) not in weak for x in values), "casting='equiv'")
    dtypes = [type(x) if type(x) in weak else x.dtype for x in values]
    dtypes += [None if x is None else x.dtype for x in outputs]
    fixed = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,) * ufunc.nout}
    loop = ufunc.resolve_dtypes(tuple(dtypes), casting=casting, **fixed)
    device = get_default_device()
    return tuple(
        _converted(x, supported(to) if fixed else narrow(supported(to), device))
        for x, to in zip(values, loop, strict=False)
    )


def _converted(x: Any, dtype: DType) -> Array:
    return x.astype(dtype, copy=False) if isinstance(x, Array) else xp.full((), x, dtype)


def _outer(ufunc: np.ufunc, a: ArrayLike, b: ArrayLike, **options: Any) -> Any:
    require(ufunc.signature is None, "outer here")
    left, right = coerce(a), coerce(b)
    return _call(ufunc, left[(..., *[None] * right.ndim)], right, **options)


def _along(table: dict[np.ufunc, Implementation], needs_axis: bool) -> Implementation:
    def along(
        ufunc: np.ufunc, array: ArrayLike, axis: Any = 0, out: Any = (None,), **options: Any
    ) -> Any:
        require(ufunc in table, "this method of the ufunc")
        x = coerce(array)
        require(x.ndim and (is_scalar(axis, "iu") or not needs_axis), "this axis")
        require(options.get("initial", 0) is not None, "initial=None")
        if options.get("dtype", 0) is None:
            del options["dtype"]
        given = {name: value for name, value in options.items() if value is not NO_VALUE}
        return run(table[ufunc], (x, axis), {"out": out[0], **given})

    return along


_METHODS: dict[str, Implementation] = {
    "__call__": _call,
    "at": at_on_device,
    "outer": _outer,
    "reduce": _along(REDUCTIONS, needs_axis=False),
    "accumulate": _along(ACCUMULATIONS, needs_axis=True),
}
#: The ufuncs for which each of these methods runs on the device.
METHODS_OF = {"reduce": REDUCTIONS, "accumulate": ACCUMULATIONS, "at": IN_PLACE}
