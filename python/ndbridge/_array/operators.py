"""Python's operators on arrays."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from .._runtime import operations as op, shim
from .._runtime.core import ArrayLike, baseclass, core, runtime
from .base import AnyArray, ArrayBase
from .convert import NATIVE, coerce, is_foreign, is_operand, operand, to_array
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


class _Binary(Protocol):
    def __get__(self, array: AnyArray, owner: Any, /) -> Callable[[ArrayLike], AnyArray]: ...


def _unary(operation: int) -> Callable[[AnyArray], AnyArray]:
    def method(self: AnyArray) -> AnyArray:
        return _apply(operation, self)

    return method


def _is_number(x: ArrayBase) -> bool:
    """Say whether an array is a scalar, or a 0-d array that may serve as one."""
    return x._is_scalar or (x.ndim == 0 and x.flags.owndata and x.flags.writeable)


def _takes(operation: int, x: ArrayBase, other: object) -> bool:
    if operation == op.MULTIPLY and isinstance(other, list | tuple):
        return not (x.dtype.kind in "iu" and _is_number(x))  # [0] * a.max() repeats the list.
    return is_operand(other)


def _forward(operation: int) -> Callable[[AnyArray, ArrayLike], AnyArray]:
    def method(self: Any, other: ArrayLike, /) -> Any:
        if type(other) in NATIVE:
            return _apply(operation, self, other)
        if _takes(operation, self, other):
            return _apply(operation, self, operand(other, self))
        return NotImplemented

    return method


def _reflected(operation: int) -> Any:
    def method(self: Any, other: ArrayLike, /) -> Any:
        if type(other) in NATIVE:
            return _apply(operation, other, self)
        if _takes(operation, self, other):
            return _apply(operation, operand(other, self), self)
        return NotImplemented

    return method


def _updated(operation: int, scalar: AnyArray, value: object) -> AnyArray:
    """Give what an in-place operator binds a scalar's name to: of its dtype, if that can be."""
    result = _apply(operation, scalar, value)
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


def _in_place(operation: int) -> Any:
    def method(self: Any, other: ArrayLike, /) -> Any:
        if type(other) not in NATIVE and not is_operand(other):
            return _write_foreign(_UFUNCS[operation], self, other)
        value = operand(other, self)
        if self._is_scalar:
            return _updated(operation, self, value)
        try:
            _apply_into(operation, self, self, value)
        except (TypeError, ValueError):
            if not _is_number(self):
                raise
            return _apply(operation, self, value)
        return self

    return method


def _binary(operation: int) -> tuple[_Binary, ...]:
    return _forward(operation), _reflected(operation), _in_place(operation)


class Operators(ArrayBase):
    """The part of Array that answers operators."""

    __slots__ = ()

    __abs__ = _unary(op.ABS)
    __invert__ = _unary(op.BITWISE_INVERT)
    __neg__ = _unary(op.NEGATIVE)
    __pos__ = _unary(op.POSITIVE)

    __add__, __radd__, __iadd__ = _binary(op.ADD)
    __sub__, __rsub__, __isub__ = _binary(op.SUBTRACT)
    __mul__, __rmul__, __imul__ = _binary(op.MULTIPLY)
    __truediv__, __rtruediv__, __itruediv__ = _binary(op.DIVIDE)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(op.FLOOR_DIVIDE)
    __mod__, __rmod__, __imod__ = _binary(op.REMAINDER)
    __pow__, __rpow__, __ipow__ = _binary(op.POW)
    __and__, __rand__, __iand__ = _binary(op.BITWISE_AND)
    __or__, __ror__, __ior__ = _binary(op.BITWISE_OR)
    __xor__, __rxor__, __ixor__ = _binary(op.BITWISE_XOR)
    __lshift__, __rlshift__, __ilshift__ = _binary(op.BITWISE_LEFT_SHIFT)
    __rshift__, __rrshift__, __irshift__ = _binary(op.BITWISE_RIGHT_SHIFT)

    __lt__ = _forward(op.LESS)
    __le__ = _forward(op.LESS_EQUAL)
    __gt__ = _forward(op.GREATER)
    __ge__ = _forward(op.GREATER_EQUAL)
    __eq__ = _forward(op.EQUAL)  # type: ignore[assignment]
    __ne__ = _forward(op.NOT_EQUAL)  # type: ignore[assignment]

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

    def __matmul__(self, other: ArrayLike, /) -> Self:
        return matrix_product(self, coerce(other, self)) if is_operand(other) else NotImplemented

    def __rmatmul__(self, other: ArrayLike, /) -> Self:
        return matrix_product(coerce(other, self), self) if is_operand(other) else NotImplemented

    def __imatmul__(self, other: ArrayLike, /) -> Any:
        if not is_operand(other):
            own = (-1,) if self.ndim == 1 else (-2, -1)  # The product must not be broadcast.
            return _write_foreign(np.matmul, self, other, axes=[own, (-2, -1), own])
        return write_out(matrix_product(self, coerce(other, self)), self)
