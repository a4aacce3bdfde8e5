"""Functions that make arrays: ``like=``, ``*_like``, copies and grids."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, baseclass, coerce
from .._array.convert import as_class
from .._runtime.core import ArrayLike, Order, Shape, runtime
from .._runtime.device import get_default_device, narrow
from .._runtime.dtypes import DTypeLike
from .._runtime.errors import HostOnlyError
from ._arguments import has_kind, is_scalar
from ._table import (
    Implementation,
    implements,
    in_namespace,
    register,
    register_in_namespace,
    require,
)
from ._views import with_rank


def _like(name: str) -> Implementation:
    def make(
        a: Array,
        dtype: DTypeLike | None = None,
        order: Any = "K",
        subok: bool = True,
        shape: Shape | None = None,
        *,
        device: Any = None,
        **fill: Any,
    ) -> Any:
        if shape is not None and device is None:
            try:
                return getattr(xp, name)(a, dtype=dtype, order=order, shape=shape, **fill)
            except HostOnlyError:
                # The dtype is one that only the host has. Dask's argmax asks for records in
                # this way, and keeps the fields on the device if it is refused.
                if name == "empty_like" and np.dtype(dtype).names:
                    return NotImplemented
        # Libraries fill such an array through np.asarray, where a device array would lose the
        # writes. The model is never touched, so it costs no memory.
        axes = runtime.order(a, "K")
        model = np.empty([a.shape[axis] for axis in axes], a.dtype).transpose(np.argsort(axes))
        host = None if device is a.device else device
        return getattr(np, name)(model, dtype=dtype, order=order, shape=shape, device=host, **fill)

    return make


_full_like = _like("full_like")


@implements
def full_like(
    a: Array,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Any = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: Any = None,
) -> Any:
    if shape is not None:
        _require_real(fill_value, a.dtype if dtype is None else dtype)
    return _full_like(a, dtype, order, subok, shape, device=device, fill_value=fill_value)


@implements
def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Any = "C",
    *,
    device: Any = None,
) -> Array:
    if dtype is not None:
        _require_real(fill_value, dtype)
    return xp.full(shape, fill_value, dtype, order, device=device)


def _require_real(value: ArrayLike, dtype: DTypeLike) -> None:
    require(not is_scalar(value, "c") or np.dtype(dtype).kind not in "iuf", "a complex fill")


@implements
def array(
    obj: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order | None = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    require(not isinstance(obj, bytes), "strings")
    device = get_default_device()
    if subok and isinstance(obj, Array) and copy is not False:
        wanted, copies = obj.dtype if dtype is None else dtype, bool(copy) or obj._is_scalar
        made = obj.astype(wanted, order or "K", copy=copies, device=device)
        made._is_scalar = False
    else:
        made = xp.asarray(obj, dtype, device, copy, order or "K")
    return with_rank(made, ndmin)


def _converter(subok: bool) -> Implementation:
    def convert(
        a: ArrayLike,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
        *,
        copy: bool | None = None,
    ) -> Array:
        return array(a, dtype, copy=copy, order=order, subok=subok)

    return convert


@implements
def copy(a: Array, order: Order = "K", subok: bool = False) -> Array:
    return a.copy(order or "K") if subok else baseclass.view(a).copy(order or "K")


@implements
def arange(
    start: Any = None, stop: Any = None, step: Any = None, dtype: DTypeLike | None = None
) -> Array:
    if start is None and stop is None:
        raise TypeError("arange: needs a stop")
    require(all(x is None or has_kind(x, "biuf") for x in (start, stop, step)), "these numbers")
    if dtype is None and any(getattr(x, "dtype", None) == np.uint64 for x in (start, stop, step)):
        dtype = narrow(xp.float64, get_default_device())  # NumPy promotes with int64.
    return xp.arange(0 if start is None else start, stop, step, dtype)


@implements
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: Any = None,
) -> Array:
    return xp.asarray(xp.eye(N, M, k, _unless_default(dtype), device=device), order=order)


def _unless_default(dtype: DTypeLike | None) -> DTypeLike | None:
    """NumPy passes on its default, ``float``, which here is the device's default."""
    return None if dtype is float else dtype


@implements
def meshgrid(*xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Any = "xy") -> Any:
    if not sparse:
        return xp.meshgrid(*xi, indexing=indexing)
    require(indexing in ("xy", "ij"), f"indexing={indexing!r}")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    return tuple(
        xp.reshape(x, [-1 if i == axis else 1 for i in range(len(xi))], copy=copy or None)
        for x, axis in zip(xi, axes, strict=True)
    )


@implements
def diag(v: ArrayLike, k: int = 0) -> Array:
    x, k = coerce(v), int(k)
    if x.ndim == 2:
        return x.diagonal(k)
    if x.ndim != 1:
        raise ValueError(f"diag: takes a vector or a matrix, not {x.ndim} dimensions")
    side = x.size + abs(k)
    matrix = xp.zeros((side, side), x.dtype)
    matrix.reshape(-1)[max(k, -k * side) :: side + 1][: x.size] = x
    return matrix


def _triangle(keep: Implementation) -> Implementation:
    # As in NumPy, a vector stands for a matrix with that row throughout.
    return lambda m, k=0: keep(xp.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m, k)


def _like_on_device(name: str) -> Implementation:
    def make(
        a: ArrayLike,
        dtype: DTypeLike | None = None,
        order: Any = "K",
        subok: bool = True,
        shape: Shape | None = None,
        *,
        device: Any = None,
        **fill: Any,
    ) -> Array:
        model = a if isinstance(a, Array | np.ndarray) else coerce(a)
        made = getattr(xp, name)(
            model, dtype=dtype, order=order, shape=shape, device=device, **fill
        )
        return as_class(made, type(a) if subok and isinstance(a, Array) else Array, a)

    return make


def _full_like_on_device(a: ArrayLike, fill_value: ArrayLike, *args: Any, **options: Any) -> Any:
    return _like_on_device("full_like")(a, *args, fill_value=fill_value, **options)


@in_namespace
def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Any = None) -> Array:
    made = array(a, dtype, copy=None, order=order)
    if not xp.all(xp.isfinite(made)):
        raise ValueError("array must not contain infs or NaNs")
    return made


@in_namespace
def require_(a: ArrayLike, dtype: DTypeLike | None = None, requirements: Any = None) -> Array:
    np.require([], requirements=requirements)  # Checks them.
    wanted = {requirement[0].upper() for requirement in requirements or ()}
    order: Any = "F" if "F" in wanted else "C" if "C" in wanted else "K"
    made = array(a, dtype, copy=None, order=order, subok="E" not in wanted)
    fits = ("W" not in wanted or made.flags.writeable) and ("O" not in wanted or made.flags.owndata)
    return made if fits else made.copy(order)


def _is_scalar_to_numpy(element: Any) -> bool:
    return element._is_scalar if isinstance(element, Array) else np.isscalar(element)


register_in_namespace(
    np,
    empty_like=_like_on_device("empty_like"),
    full_like=_full_like_on_device,
    isfortran=lambda a: a.flags.fnc,
    isscalar=_is_scalar_to_numpy,
    ones_like=_like_on_device("ones_like"),
    zeros_like=_like_on_device("zeros_like"),
)
register(
    np,
    asanyarray=_converter(subok=True),
    asarray=_converter(subok=False),
    ascontiguousarray=lambda a, dtype=None: array(a, dtype, copy=None, order="C", ndmin=1),
    asfortranarray=lambda a, dtype=None: array(a, dtype, copy=None, order="F", ndmin=1),
    astype=xp.astype,
    diagflat=lambda v, k=0: diag(v.ravel(), k),
    empty=xp.empty,
    empty_like=_like("empty_like"),
    identity=lambda n, dtype=None: xp.eye(n, dtype=dtype),
    ones=xp.ones,
    ones_like=_like("ones_like"),
    tril=_triangle(xp.tril),
    triu=_triangle(xp.triu),
    zeros=xp.zeros,
    zeros_like=_like("zeros_like"),
)
