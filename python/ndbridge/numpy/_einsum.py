"""The arguments of NumPy's ``einsum``."""

from __future__ import annotations

import operator
import string
from typing import Any

import numpy as np

from .. import _api as xp
from .._array import Array, coerce_all, write_out
from .._array.products import contraction
from .._runtime.dtypes import DTypeLike
from ._arguments import has_kind
from ._table import implements, require

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spelled(sublist: Any) -> str:
    """Write a list of axis numbers as subscripts."""
    require(isinstance(sublist, list | tuple | range | np.ndarray), "this list of axes")
    numbers = [item for item in sublist if item is not ...]
    require(has_kind(numbers, "iu") and all(0 <= n < len(_LETTERS) for n in numbers), "these axes")
    return "".join("..." if item is ... else _LETTERS[operator.index(item)] for item in sublist)


def _subscripts_and_operands(given: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
    if given and isinstance(given[0], str | bytes):
        return given[0] if isinstance(given[0], str) else given[0].decode("ascii"), given[1:]
    require(len(given) > 1, "an operand with no subscripts")
    output = f"->{_spelled(given[-1])}" if len(given) % 2 else ""
    return ",".join(map(_spelled, given[1::2])) + output, given[:-1:2]


def _path(optimize: Any) -> list[list[int]] | None:
    """Return an order that the caller gave. Whatever else is asked for, the core chooses one."""
    if isinstance(optimize, list | tuple) and optimize and optimize[0] == "einsum_path":
        return [list(map(operator.index, step)) for step in optimize[1:]]
    return None


@implements
def einsum(
    *given: Any,
    out: Any = None,
    dtype: DTypeLike | None = None,
    order: Any = "K",
    casting: Any = "safe",
    optimize: Any = False,
) -> Array:
    require(order in ("K", "C", "F"), f"order={order!r}")
    subscripts, operands = _subscripts_and_operands(given)
    inputs, arrow, output = subscripts.partition("->")
    require(
        not (optimize and arrow and "..." in inputs and "..." not in output),
        "a sum over an ellipsis",  # which NumPy allows only with optimize=
    )
    arrays = coerce_all(operands)
    outputs = [] if out is None else [out]
    common = xp.result_type(*arrays, *outputs) if dtype is None else np.dtype(dtype)
    if dtype is not None or casting != "safe":
        require(all(np.can_cast(x.dtype, common, casting) for x in arrays), "this cast")
    require(out is None or out.dtype == common, "out= of another dtype")
    path, factors = _path(optimize), [x.astype(common, copy=False) for x in arrays]
    result = contraction(subscripts, path, factors)
    if order != "K" and not np.may_share_memory(result, arrays[0]):  # A view stays one.
        result = result.astype(common, order, copy=False)
    return write_out(result, out)
