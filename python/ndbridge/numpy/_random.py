"""The names of ``numpy.random`` that ``ndbridge.random`` lacks, where NumPy's would mislead."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import random
from .._array import Array
from .._runtime.core import ArrayLike
from .._runtime.guard import transfer_guard
from ._table import register_in_namespace


class _AnyRandomState(type):
    def __instancecheck__(cls, instance: object) -> bool:
        if cls is RandomState:
            return isinstance(instance, np.random.RandomState)
        return super().__instancecheck__(instance)


class RandomState(np.random.RandomState, metaclass=_AnyRandomState):
    """NumPy's older generator, which draws on the host. It can shuffle a device array."""

    __module__ = "ndbridge.numpy.random"

    def shuffle(self, x: Any) -> None:
        """Reorder along the first axis. NumPy's would swap views of a device array's rows."""
        if not isinstance(x, Array):
            return super().shuffle(x)
        with transfer_guard("allow"):
            x[...] = x[self.permutation(len(x))]

    def __reduce__(self) -> Any:
        return (type(self), *super().__reduce__()[1:])


def _random_integers(low: ArrayLike, high: ArrayLike = None, size: Any = None) -> Array:
    """Draw from the generator that ``seed`` restarts, which NumPy's own would not."""
    first, last = (1, low) if high is None else (low, high)
    return random.randint(first, np.add(last, 1), size)


register_in_namespace(np.random, random_integers=_random_integers)
