"""Python's operators on arrays.

They are slots of the shim's type, which answers for plain arrays and numbers, and calls the
functions here for the rest.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from .._runtime import operations as op, shim
from .._runtime.core import ArrayLike, baseclass, core, runtime
from .._runtime.errors import warn_of_cast
from .base import AnyArray, ArrayBase
from .convert import to_array
from .hooks import hooks
from .indexing import get_item, set_item
from .operands import coerce, is_foreign, is_operand, operand
from .out import write_out
from .products import matrix_product
from .transfer import for_numpy

_apply, _apply_into = core.apply, runtime.apply_into
_UFUNCS = {operation: getattr(np, name) for name, operation in op.UFUNCS.items()}
_SPARSE_OPERATORS: dict[np.ufunc, Callable[[Any, Any], Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.matmul: operator.matmul,
}


def _is_number(x: ArrayBase) -> bool:
    """Say whether an array is a scalar, or a 0-d array that may serve as one."""
    return x._is_scalar or (x.ndim == 0 and x.flags.owndata and x.flags.writeable)


def _takes(operation: int, x: ArrayBase, other: object) -> bool:
    if operation == op.MULTIPLY and isinstance(other, list | tuple):
        return not (x.dtype.kind in "iu" and _is_number(x))  # [0] * a.max() repeats the list.
    return is_operand(other)


def _forward(operation: int, x: ArrayBase, other: ArrayLike) -> Any:
    if _takes(operation, x, other):
        return _apply(operation, x, operand(other, x))
    return NotImplemented


def _reflected(operation: int, x: ArrayBase, other: ArrayLike) -> Any:
    if _takes(operation, x, other):
        return _apply(operation, operand(other, x), x)
    return NotImplemented


def _matmul(left: ArrayLike, right: ArrayLike) -> Any:
    if is_operand(left) and is_operand(right):
        return matrix_product(coerce(left, right), coerce(right, left))
    return NotImplemented


def _narrowed(scalar: ArrayBase, result: AnyArray) -> AnyArray:
    """Give what an in-place operator binds a scalar's name to: of its dtype, if that can be."""
    narrows = result.ndim == 0 and result.dtype is not scalar.dtype
    if narrows and np.can_cast(result.dtype, scalar.dtype, "same_kind"):
        return core.astype(result, scalar.dtype)
    return result


def _write_foreign(ufunc: np.ufunc, target: Any, other: Any, **options: Any) -> Any:
    """Apply an in-place operator to another library's object.

    Deferring to its reflected operator would rebind the name and lose the write (NEP 13).
    """
    if target._is_scalar:
        return NotImplemented
    if is_foreign(type(other), "__array_ufunc__"):
        if other.__array_ufunc__ is None:
            raise TypeError(f"a {type(other).__name__} cannot be the operand of {ufunc.__name__}")
        answer = other.__array_ufunc__(ufunc, "__call__", target, other, out=(target,), **options)
        if answer is not NotImplemented:
            return target
    host = for_numpy(target, None, None)  # It knows only NumPy's arrays, as pandas does.
    sparse = sys.modules.get("scipy.sparse")
    if sparse and sparse.issparse(other) and ufunc in _SPARSE_OPERATORS:  # No ufunc takes these.
        result = _SPARSE_OPERATORS[ufunc](host, other)
        host = result.toarray() if sparse.issparse(result) else np.asarray(result)
    else:
        ufunc(host, other, out=(host,), **options)
    return write_out(to_array(host, device=target.device), target)


def _in_place(operation: int, x: ArrayBase, other: ArrayLike) -> Any:
    if not is_operand(other):
        return _write_foreign(_UFUNCS[operation], x, other)
    value = operand(other, x)
    if x._is_scalar:
        return _narrowed(x, _apply(operation, x, value))
    try:
        _apply_into(operation, x, x, value)
    except (TypeError, ValueError):
        if not _is_number(x):
            raise
        return _apply(operation, x, value)
    return x


def _scalar(x: Any) -> Any:
    if x.ndim != 0:
        raise TypeError(f"only 0-d arrays convert to Python scalars, not shape {x.shape}")
    return x.item()


def _real_scalar(x: ArrayBase) -> Any:
    number = _scalar(x)
    if x._is_scalar and type(number) is complex:  # Python refuses that of a 0-d array.
        warn_of_cast(x.dtype, np.dtype(float))
        return number.real
    return number


def _to_bool(x: Any) -> bool:
    if x.size != 1:
        raise ValueError(
            f"the truth value of an array of {x.size} elements is ambiguous: "
            "use a.any(), a.all() or a.size"
        )
    return bool(x.item())


def _to_index(x: ArrayBase) -> int:
    if x.dtype.kind not in "iu":
        raise TypeError(f"only integer arrays convert to an index, not {x.dtype}")
    return int(_scalar(x))


#: The operation for each of NumPy's ufuncs that is one. Their dispatch fills this in.
DISPATCHED: dict[Any, int] = {}

shim.configure_operators(
    operations=vars(op),
    forward=_forward,
    reflected=_reflected,
    in_place=_in_place,
    narrowed=_narrowed,
    apply=shim.bind("apply", True, True),
    ufunc=lambda *call: hooks.call_ufunc(*call),  # which loads on first use
    ufuncs=DISPATCHED,
    matmul=_matmul,
    transpose=core.transpose,
    get_item=get_item,
    set_item=set_item,
    to_bool=_to_bool,
    to_int=lambda x: int(_real_scalar(x)),
    to_float=lambda x: float(_real_scalar(x)),
    to_index=_to_index,
)


def keep_signatures(cls: type) -> None:
    """Have the slots with no operand take ``self`` by keyword, as the released methods do."""

    def method_for(slot: Any) -> Callable[..., Any]:
        def method(self: ArrayBase) -> Any:
            return slot(self)

        method.__name__, method.__module__ = slot.__name__, cls.__module__
        method.__qualname__ = f"{cls.__name__}.{slot.__name__}"
        return method

    for name in ("abs", "bool", "float", "index", "int", "invert", "len", "neg", "pos"):
        shim.set_beside_slot(cls, f"__{name}__", method_for(getattr(cls, f"__{name}__")))


class Operators(ArrayBase):
    """The part of Array that answers operators."""

    __slots__ = ()

    def __complex__(self) -> complex:
        return complex(_scalar(self))

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(_scalar(self)) if ndigits is None else self.round(ndigits)

    def _scalar_hash(self) -> int:
        if self._hash is not None:
            return self._hash
        if not self._is_scalar:
            raise TypeError(
                f"unhashable type: {type(self).__name__!r}, unless it is an element or another "
                "scalar result"
            )
        # Views and other libraries may share the scalar's memory, so it moves to a copy.
        frozen = baseclass.copy(self, "C")
        frozen.flags.writeable = False
        number = frozen.item()
        shim.freeze(self, frozen, hash(number) if number == number else object.__hash__(self))
        return hash(self)

    def __divmod__(self, other: ArrayLike, /) -> tuple[Self, Self]:
        return (self // other, self % other) if is_operand(other) else NotImplemented

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Self, Self]:
        return (other // self, other % self) if is_operand(other) else NotImplemented

    def __imatmul__(self, other: ArrayLike, /) -> Any:
        if not is_operand(other):
            own = (-1,) if self.ndim == 1 else (-2, -1)  # The product must not be broadcast.
            return _write_foreign(np.matmul, self, other, axes=[own, (-2, -1), own])
        return write_out(matrix_product(self, coerce(other, self)), self)
