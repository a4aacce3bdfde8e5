"""The functions of ndbridge.shared, in compiled code."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.core import types
from numba.core.registry import cpu_target
from numba.core.typing.typeof import typeof_impl
from numba.extending import intrinsic, overload, register_jitable
from numba.np.arrayobj import numpy_empty_like_nd, numpy_empty_nd

from .. import _functions
from . import native
from .array_type import SharedArray, shared_type


@intrinsic
def _choose_device(context: Any, prototype: Any) -> Any:
    """Send later allocations to a shared prototype's device, or else to the default."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(prototype, SharedArray):
            native.follow_array(context, builder, prototype, args[0])
        else:
            native.follow_default(context, builder)
        return context.get_dummy_value()

    return types.none(prototype), emit


def _result_type(function: Any, first: Any, dtype: Any) -> Any:
    """Return the shared twin of the type that a NumPy constructor would give."""
    context = cpu_target.typing_context
    args = (first,) if dtype is None or isinstance(dtype, types.Omitted) else (first, dtype)
    signature = context.resolve_function_type(context.resolve_value_type(function), args, {})
    return shared_type(signature.return_type)


@register_jitable
def _leave(array: Any) -> Any:
    return array


@register_jitable
def _fill_zeros(array: Any) -> Any:
    array._zero_fill()
    return array


@register_jitable
def _fill_ones(array: Any) -> Any:
    array.fill(1)
    return array


def _define(create: Any, create_like: Any, fill: Any) -> None:
    @overload(create, strict=False)
    def _(shape: Any, dtype: Any = None) -> Any:
        result_type = _result_type(np.empty, shape, dtype)

        def implementation(shape: Any, dtype: Any = None) -> Any:
            _choose_device(None)
            return fill(numpy_empty_nd(shape, dtype, result_type))

        return implementation

    @overload(create_like, strict=False)
    def _(a: Any, dtype: Any = None) -> Any:
        result_type = _result_type(np.empty_like, a, dtype)

        def implementation(a: Any, dtype: Any = None) -> Any:
            _choose_device(a)
            return fill(numpy_empty_like_nd(a, dtype, result_type))

        return implementation


_define(_functions.empty, _functions.empty_like, _leave)
_define(_functions.zeros, _functions.zeros_like, _fill_zeros)
_define(_functions.ones, _functions.ones_like, _fill_ones)


@typeof_impl.register(_functions.Delegate)
def _type_of_delegate(delegate: _functions.Delegate, context: Any) -> Any:
    """Compile any other function as NumPy's."""
    return cpu_target.typing_context.resolve_value_type(delegate.__wrapped__)
