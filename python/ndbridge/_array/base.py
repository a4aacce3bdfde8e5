"""The part of Array that describes it, which the modules beneath that class work with."""

from __future__ import annotations

from typing import Literal, TypeAlias, TypeVar

from .._runtime.core import runtime
from .._runtime.device import Device, by_number
from .._shim import Handle
from .flags import Flags

MemoryKind: TypeAlias = Literal["device", "shared", "host"]

# In the order of internal/backend.
MEMORY_KINDS: tuple[MemoryKind, ...] = ("device", "shared", "host")
_OTHERS_MEMORY = object()

#: Array or a subclass, for the modules that come before it.
AnyArray = TypeVar("AnyArray", bound="ArrayBase")


def kind_number(memory_kind: str | None) -> int:
    if memory_kind is None:
        return 0
    if memory_kind not in MEMORY_KINDS:
        raise ValueError(f"memory_kind must be 'device', 'shared' or 'host', not {memory_kind!r}")
    return MEMORY_KINDS.index(memory_kind)


class ArrayBase(Handle):
    """Where an array is, and how it lies in memory. Every instance is an Array."""

    __slots__ = ()

    @property
    def device(self) -> Device:
        """The device that holds the array."""
        return by_number(self._device_number)

    @property
    def memory_kind(self) -> MemoryKind:
        """Where the memory lives: "device", "shared" or "host"."""
        return MEMORY_KINDS[int(runtime.memory_kind(self))]

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all elements."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in bytes."""
        return tuple(stride * self.dtype.itemsize for stride in runtime.strides(self))

    @property
    def flags(self) -> Flags:
        """Contiguity, and the settable ``writeable``."""
        return Flags(self)

    @property
    def base(self) -> object:
        """None if the array owns its memory. Otherwise a marker, never another array."""
        return None if self.flags.owndata else _OTHERS_MEMORY
