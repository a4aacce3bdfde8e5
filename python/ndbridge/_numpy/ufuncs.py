"""NumPy's ufuncs on device arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._convert import apply, is_operand, operand
from .._core import Array, ask
from .._operations import UFUNCS
from .._out import deliver
from .._products import matmul

_OPERATIONS = {getattr(np, name): operation for name, operation in UFUNCS.items()}


def call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Answer NumPy's call of ``__array_ufunc__``."""
    (out, *_), operation = options.pop("out", (None,)), _OPERATIONS.get(ufunc)
    if method != "__call__" or options or not all(map(is_operand, inputs)):
        return NotImplemented
    if ufunc is np.matmul:
        return deliver(matmul(*inputs), out)
    if operation is None:
        return NotImplemented
    if isinstance(out, Array):
        ask.apply_into(operation, out, *(operand(x, out) for x in inputs))
        return out
    return deliver(apply(operation, *inputs), out, broadcasts=True)
