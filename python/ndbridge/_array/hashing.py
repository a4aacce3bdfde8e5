"""Lets the scalars of a class hash, while the class is not ``Hashable``.

Libraries tell a label from data by ``isinstance(x, Hashable)``, which reads the class's
``__hash__``. ``hash(x)`` calls the class's C slot, so only the slot is filled.
"""

from __future__ import annotations

from typing import Any

from .._runtime import shim


class HashesScalars(shim.HashSlot):
    """The first base of an array class. ``hash(x)`` returns ``x._scalar_hash()``."""

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Python empties the slot of each new class that inherits None.
        if next(base for base in cls.__mro__ if "__hash__" in vars(base)) is HashesScalars:
            cls.__hash__ = shim.HashSlot.__hash__  # type: ignore[assignment]
            shim.set_beside_slot(cls, "__hash__")
