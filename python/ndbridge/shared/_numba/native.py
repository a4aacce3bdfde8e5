"""Emits calls of pyext/sharedmem/numba.c. They go by name, so compiled code can be cached."""

from __future__ import annotations

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

from .. import _memory

_POINTER = cgutils.voidptr_t
# The place of allocate_external in Numba's NRT_api_functions.
_ALLOCATE_EXTERNAL = 1

for _name, _address in _memory.numba_symbols().items():
    binding.add_symbol(_name, _address)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def allocate(context: Any, builder: Any, size: Any) -> Any:
    """Return a new MemInfo, or raise MemoryError.

    Numba's aligned variant would fill the memory with markers, twice.
    """
    function = ir.FunctionType(_POINTER, [cgutils.intp_t, _POINTER]).as_pointer()
    table = builder.bitcast(context.nrt.get_nrt_api(builder), function.as_pointer())
    allocate_external = builder.load(cgutils.gep(builder, table, _ALLOCATE_EXTERNAL))
    allocator = _call(builder, "ndbridge_allocator", _POINTER)
    meminfo = builder.call(allocate_external, [size, allocator])
    cgutils.guard_memory_error(context, builder, meminfo, "cannot allocate a shared array")
    return meminfo


def follow_array(context: Any, builder: Any, array_type: Any, array: Any) -> None:
    """Send later allocations to the device of an array, if it has one."""
    data = context.make_array(array_type)(context, builder, array).data
    _call(builder, "ndbridge_follow_array", ir.VoidType(), builder.bitcast(data, _POINTER))


def follow_default(context: Any, builder: Any) -> None:
    """Send later allocations to the default device."""
    raised = _call(builder, "ndbridge_follow_default", cgutils.int32_t)
    with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, raised)):
        context.call_conv.return_exc(builder)
