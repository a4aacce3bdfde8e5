"""Python's operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _operations as op
from ._convert import NATIVE, is_operand, operand
from ._core import Array, ArrayLike, ask, core
from ._out import deliver
from ._products import matmul
from ._shim import Handle

_apply, _apply_into = core.apply, ask.apply_into


def _unary(operation: int) -> Callable[[Any], Array]:
    def method(self: Array) -> Array:
        return _apply(operation, self)

    return method


def _is_element(x: Array) -> bool:
    """Say whether an array, such as an element or a total, stands for NumPy's scalar."""
    return x.ndim == 0 and x.flags.owndata and x.flags.writeable


def _takes(operation: int, x: Array, other: object) -> bool:
    if operation == op.MULTIPLY and isinstance(other, list | tuple):
        return not (x.dtype.kind in "iu" and _is_element(x))  # [0] * a.max() repeats the list.
    return is_operand(other)


def _forward(operation: int) -> Callable[[Any, ArrayLike], Array]:
    def method(self: Array, other: ArrayLike, /) -> Any:
        if type(other) in NATIVE:
            return _apply(operation, self, other)
        if _takes(operation, self, other):
            return _apply(operation, self, operand(other, self))
        return NotImplemented

    return method


def _reflected(operation: int) -> Callable[[Any, ArrayLike], Array]:
    def method(self: Array, other: ArrayLike, /) -> Any:
        if type(other) in NATIVE:
            return _apply(operation, other, self)
        if _takes(operation, self, other):
            return _apply(operation, operand(other, self), self)
        return NotImplemented

    return method


def _in_place(operation: int) -> Callable[[Any, ArrayLike], Array]:
    def method(self: Array, other: ArrayLike, /) -> Any:
        if type(other) not in NATIVE and not is_operand(other):
            return NotImplemented
        value = operand(other, self)
        try:
            _apply_into(operation, self, self, value)
        except (TypeError, ValueError):
            # A scalar's name is rebound to a result of any dtype and shape.
            if not _is_element(self):
                raise
            return _apply(operation, self, value)
        return self

    return method


def _binary(operation: int) -> tuple[Callable[[Any, ArrayLike], Array], ...]:
    return _forward(operation), _reflected(operation), _in_place(operation)


class Operators(Handle):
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
    __hash__ = None  # type: ignore[assignment]

    def __divmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return (self // other, self % other) if is_operand(other) else NotImplemented

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return (other // self, other % self) if is_operand(other) else NotImplemented

    def __matmul__(self, other: ArrayLike, /) -> Array:
        return matmul(self, other) if is_operand(other) else NotImplemented

    def __rmatmul__(self, other: ArrayLike, /) -> Array:
        return matmul(other, self) if is_operand(other) else NotImplemented

    def __imatmul__(self, other: ArrayLike, /) -> Any:
        return deliver(matmul(self, other), self) if is_operand(other) else NotImplemented
