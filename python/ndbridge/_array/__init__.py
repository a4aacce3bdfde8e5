"""Class Array, and the conversions, transfers and indexing that it is built on.

Those come before the class, so they know an array as an ArrayBase, and cannot say that they make
an Array. The layers above take the commonest of them from here, where their types say so.
"""

from collections.abc import Callable
from typing import cast

from .._runtime import core as _core
from . import operands, out, transfer
from .array import Array as Array

core = cast("_core.Functions[Callable[..., Array]]", _core.core)
baseclass = cast("_core.Functions[Callable[..., Array]]", _core.baseclass)
apply: Callable[..., Array] = operands.apply
coerce: Callable[..., Array] = operands.coerce
coerce_all: Callable[..., list[Array]] = operands.coerce_all
upload: Callable[..., Array] = transfer.upload
write_out: Callable[..., Array] = out.write_out
