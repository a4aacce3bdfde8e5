"""Turns any argument into what the shim takes for a Go type, or says why it cannot.

There is one converter a type, composed for containers. Results need none: the shim
builds them from what Go sends.
"""

from __future__ import annotations

from .._description import Kind
from . import arrays, containers, functions, interfaces, scalars
from .base import Context, Converter, Crossing, Refusal
from .limits import check_size

__all__ = ["Context", "Converter", "Crossing", "Refusal", "check_size", "converter_for"]

_BY_KIND: dict[Kind, type[Converter]] = {
    "number": scalars.Number,
    "string": scalars.String,
    "bytes": scalars.Bytes,
    "time": scalars.Time,
    "slice": arrays.Slice,
    "array": arrays.AnyArray,
    "list": containers.List,
    "tuple": containers.Tuple,
    "map": containers.Map,
    "struct": containers.Struct,
    "reference": containers.Reference,
    "pointer": containers.Pointer,
    "interface": interfaces.Interface,
    "func": functions.Func,
    "iterator": functions.Iterator,
    "channel": functions.Channel,
    "unbound": Converter,
}


def converter_for(context: Context, number: int) -> Converter:
    return _BY_KIND[context.types[number]["kind"]](context, number)
