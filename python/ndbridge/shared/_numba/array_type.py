"""The Numba type of shared arrays.

It decides where results are allocated, and promises nothing about a value: Numba's dispatcher
confuses it with the plain type, and one variable may hold either. So the class that an array
has back in Python goes by who owns its memory.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.core import boxing, cgutils, ir, types
from numba.core.datamodel.models import ArrayModel
from numba.core.imputils import impl_ret_new_ref
from numba.core.typing.npydecl import parse_shape
from numba.core.typing.typeof import typeof_impl
from numba.extending import (
    box,
    intrinsic,
    lower_builtin,
    lower_cast,
    overload_classmethod,
    register_model,
    type_callable,
    unbox,
)
from numba.np import arrayobj
from numba.np.numpy_support import as_dtype

from .._array import device_has, ndarray
from .._memory import device_of
from . import native


class SharedArray(types.Array):
    # Numba fuses only the expressions of types that it takes for its own.
    is_internal = True

    def __init__(
        self, dtype: Any, ndim: int, layout: str, readonly: bool = False, aligned: bool = True
    ) -> None:
        name = f"shared {types.Array(dtype, ndim, layout, readonly, aligned=aligned).name}"
        super().__init__(dtype, ndim, layout, readonly, name, aligned)

    def __repr__(self) -> str:
        return f"Shared{super().__repr__()}"

    def copy(self, *args: Any, **changes: Any) -> Any:
        return shared_type(super().copy(*args, **changes))

    def unify(self, context: Any, other: Any) -> Any:
        unified = super().unify(context, other)
        return None if unified is None else shared_type(unified)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return SharedArray

    def __allocate__(
        self,
        context: Any,
        typemap: Any,
        calltypes: Any,
        result: Any,
        shape: Any,
        dtype: Any,
        scope: Any,
        loc: Any,
        result_type: Any,
        shape_type: Any,
        statements: list[Any],
    ) -> list[Any]:
        """Allocate the result of a parallel expression.

        The call reads as numpy.empty, which Numba knows how to hoist and to drop after fusion,
        but has the type of _parallel_empty, and so is compiled as that.
        """

        def assign(value: Any, value_type: Any) -> Any:
            variable = scope.redefine("$shared_allocation", loc)
            typemap[variable.name] = value_type
            statements.append(ir.Assign(value, variable, loc))
            return variable

        function_type, dtype_type = context.resolve_value_type(_parallel_empty), types.DType(dtype)
        numpy = assign(ir.Global("np", np, loc), types.Module(np))
        function = assign(ir.Expr.getattr(numpy, "empty", loc), function_type)
        element = assign(ir.Global("dtype", as_dtype(dtype), loc), dtype_type)
        call = ir.Expr.call(function, [shape, element], (), loc)
        signature = function_type.get_call_type(context, (shape_type, dtype_type), {})
        calltypes[call] = signature.replace(return_type=result_type)
        return [*statements, ir.Assign(call, result, loc)]


register_model(SharedArray)(ArrayModel)


def shared_type(array: Any) -> Any:
    """Return the shared twin of an array type, if devices have its dtype."""
    if not isinstance(array.dtype, types.Number | types.Boolean):
        return array
    return SharedArray(array.dtype, array.ndim, array.layout, not array.mutable, array.aligned)


@typeof_impl.register(ndarray)
def _type_of(array: ndarray, context: Any) -> Any:
    return shared_type(typeof_impl.dispatch(np.ndarray)(array, context))


@lower_cast(SharedArray, SharedArray)
@lower_cast(SharedArray, types.Array)
@lower_cast(types.Array, SharedArray)
def _cast(context: Any, builder: Any, source: Any, target: Any, array: Any) -> Any:
    return array


@unbox(SharedArray)
def _unbox(array_type: Any, array: Any, c: Any) -> Any:
    unboxed = boxing.unbox_array(array_type, array, c)
    with cgutils.if_likely(c.builder, c.builder.not_(unboxed.is_error)):
        native.follow_array(c.context, c.builder, array_type, unboxed.value)
    return unboxed


def _as_owned(array: Any) -> Any:
    shared = type(array) is np.ndarray and device_of(array) is not None and device_has(array.dtype)
    return array.view(ndarray) if shared else array


@box(SharedArray)
def _box(array_type: Any, array: Any, c: Any) -> Any:
    boxed = boxing.box_array(array_type, array, c)
    result = cgutils.alloca_once_value(c.builder, boxed)
    with cgutils.if_likely(c.builder, cgutils.is_not_null(c.builder, boxed)):
        as_owned = c.pyapi.unserialize(c.pyapi.serialize_object(_as_owned))
        c.builder.store(c.pyapi.call_function_objargs(as_owned, [boxed]), result)
        c.pyapi.decref(as_owned)
        c.pyapi.decref(boxed)
    return c.builder.load(result)


@intrinsic
def _new_meminfo(context: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return native.allocate(context, builder, args[0])

    return types.MemInfoPointer(types.voidptr)(types.intp), emit


@overload_classmethod(SharedArray, "_allocate", strict=False)
def _allocate(cls: Any, size: Any, alignment: Any) -> Any:
    return lambda cls, size, alignment: _new_meminfo(size)


def _parallel_empty() -> None:
    """Stands for numpy.empty with a shared result of any layout."""


@type_callable(_parallel_empty)
def _type_parallel_empty(context: Any) -> Any:
    return lambda shape, dtype: SharedArray(dtype.dtype, parse_shape(shape), "C")


@lower_builtin(_parallel_empty, types.Any, types.DType)
def _lower_parallel_empty(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array_type, shape = arrayobj._parse_empty_args(context, builder, signature, args)
    array = arrayobj._empty_nd_impl(context, builder, array_type, shape)
    return impl_ret_new_ref(context, builder, array_type, array._getvalue())
