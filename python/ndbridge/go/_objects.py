"""Go objects, and the protocols that Python gets from their types' methods."""

from __future__ import annotations

import copy
import io
import operator
from collections.abc import Iterator, MutableMapping
from typing import Any, ClassVar, Self

import numpy as np

from .._array import Array
from .._runtime import shim
from ._converters import Refusal, check_size
from ._description import Type


class Object(shim.GuestObject):
    """A Go value, which Go keeps for as long as Python refers to it."""

    __slots__ = ("__weakref__",)

    _library: ClassVar[Any]
    _type: ClassVar[Type]
    _operations: ClassVar[Any]  # by name, each a function of the object

    def __new__(cls, /, *args: Any, **fields: Any) -> Self:
        if "new" not in cls._type["operations"]:
            raise TypeError(f"Python cannot make a {cls._type['go']}: get one from a Go function")
        made: Self = cls._operations["new"]()
        return made if type(made) is cls else shim.retype_object(made, cls)

    def __init__(self, /, *args: Any, **fields: Any) -> None:
        if len(args) + bool(fields) > 1:
            takes = "its fields by name" if self._type["kind"] == "struct" else "one value"
            raise TypeError(f"{type(self).__name__}() takes {takes}")
        if args or fields:
            self._operations["assign"](self, args[0] if args else fields)

    def __repr__(self) -> str:
        if self._inherited:
            return f"<Go {self._type['go']}, lost in a fork>"
        return self._describe()

    def _describe(self) -> str:
        """Show the fields that are sure to be short."""
        fields = [f for f in self._type.get("fields", ()) if not f.get("promoted")]
        if not fields:
            return f"<Go {self._type['go']} at {id(self):#x}>"
        shown = []
        for field in fields:
            of = self._library.types[field["type"]]
            short = of["kind"] in ("number", "string") or "equals" in of.get("operations", ())
            value = repr(getattr(self, field["name"])) if short else "..."
            shown.append(f"{field['name']}={value}")
        return f"{self._type['go']}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        if "encoding" not in self._type:
            hidden = self._type.get("hidden")
            reason = f"its field {hidden} is not exported" if hidden else "it is not data"
            raise TypeError(
                f"cannot pickle or copy a {self._type['go']}: {reason}. Give it the methods "
                "MarshalBinary and UnmarshalBinary, or GobEncode and GobDecode; "
                "for copies alone, Clone is enough"
            )
        subclass = None if "_type" in vars(type(self)) else type(self)
        state = self._type["encoding"], self._operations["save"](self), self._python_state()
        return _make_object_v1, (self._library, self._type["id"], subclass), state

    def _python_state(self) -> Any:
        """Return the attributes that a subclass has added."""
        return None if "_type" in vars(type(self)) else object.__getstate__(self)

    def _set_python_state(self, state: Any) -> None:
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        for name, value in {**(attributes or {}), **(slots or {})}.items():
            object.__setattr__(self, name, value)

    def __setstate__(self, state: tuple[str, Any, Any]) -> None:
        encoding, payload, added = state
        if f"restore {encoding}" not in self._type["operations"]:
            raise TypeError(f"{self._type['go']} has lost the {encoding} encoding of this pickle")
        try:
            check_size(payload, slack=2)
        except Refusal as refusal:
            raise refusal.error("the state of a pickle", self._type["go"]) from None
        shim.call_guest(self._operations[f"restore {encoding}"], [self, payload])
        self._set_python_state(added)


def _make_object_v1(library: Any, type_id: str, subclass: type[Object] | None) -> Object:
    """Start an unpickled object. Its name and module are part of the pickle's format."""
    return Object.__new__(subclass or library.object_class(library.number_of(type_id)))


class Protocol:
    """A base that gives objects one of Python's protocols."""

    __slots__ = ()

    _operations: ClassVar[Any]
    _type: ClassVar[Type]


class Printed(Protocol):
    __slots__ = ()

    def _describe(self: Any) -> str:
        return str(self.String())


class Sized(Protocol):
    __slots__ = ()

    def __len__(self: Any) -> int:
        return operator.index(self.Len())


class Ranged(Protocol):
    __slots__ = ()

    def __iter__(self: Any) -> Iterator[Any]:
        return iter(self.All() or ())


class Closing(Protocol):
    __slots__ = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self: Any, *raised: object) -> None:
        self.Close()

    def close(self: Any) -> None:
        self.Close()


class Cloned(Protocol):
    __slots__ = ()

    def _clone(self: Any) -> Any:
        clone = self.Clone()
        if not isinstance(clone, Object):  # a slice of numbers, which comes as an array
            data, clone = clone, Object.__new__(type(self))
            Object.__init__(clone, data)
        if clone is not self and type(clone) is not type(self):
            clone = shim.retype_object(clone, type(self))
        return clone

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        clone = memo[id(self)] = self._clone()
        clone._set_python_state(copy.deepcopy(self._python_state(), memo))
        return clone


class OnlyCloned(Cloned):
    __slots__ = ()

    def __copy__(self: Any) -> Any:
        clone = self._clone()
        clone._set_python_state(self._python_state())
        return clone


class ArrayLike(Protocol):
    __slots__ = ()

    def _as_array(self: Any) -> Array:
        source = "matrix" if "matrix" in self._type["operations"] else "data"
        array: Array = self._operations[source](self)
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError(f"a {self._type['go']} cannot be a NumPy array without a copy")
        return np.asarray(self._as_array().numpy(), dtype)


class OwnArray(ArrayLike):
    __slots__ = ()

    def _as_array(self: Any) -> Array:
        array: Array | None = self.Array()
        if array is None:
            raise ValueError(f"this {self._type['go']} has no array")
        return array

    _own_array = _as_array  # by which nd.asarray leaves it on its device


class Record(Protocol):
    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        if getattr(other, "_type", None) is not self._type or not isinstance(other, Object):
            return NotImplemented
        return bool(self._operations["equals"](self, other))

    def __hash__(self) -> int:
        return hash(self._operations["hash"](self))


class Called(Protocol):
    __slots__ = ()

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._operations["call"](self, *args, **keywords)


class Receiving(Protocol):
    __slots__ = ()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        received = self._operations["next"](self)
        if received is None:
            raise StopIteration
        return received[0]


class Elements(Protocol):
    """A slice, array or map whose type has methods."""

    __slots__ = ()

    def _data(self) -> Any:
        return self._operations["data"](self)

    def _missing(self, key: object) -> Exception:
        return KeyError(key) if self._type["kind"] == "map" else IndexError("index out of range")

    def __len__(self) -> int:
        return operator.index(self._operations["len"](self))

    def __iter__(self) -> Iterator[Any]:
        data = self._data()
        yield from data.tolist() if isinstance(data, Array) else data

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self._data()[key]
        found = self._operations["get"](self, key)
        if found is None:
            raise self._missing(key)
        return found[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self._operations["set"](self, key, value):
            raise self._missing(key)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Elements):
            other = other._data()
        if self._type["kind"] == "slice":
            return bool(np.array_equal(self._data().numpy(), other))  # type: ignore[arg-type]
        return bool(self._data() == other)

    def __hash__(self) -> int:
        if self._type["kind"] != "tuple":
            raise TypeError(f"unhashable type: {self._type['go']!r}")
        return hash(self._data())

    def _describe(self) -> str:
        data = self._data()
        return f"{self._type['go']}({data.numpy() if isinstance(data, Array) else data!r})"


class Entries(Elements):
    __slots__ = ()

    def __delitem__(self, key: Any) -> None:
        if not self._operations["delete"](self, key):
            raise KeyError(key)

    def items(self) -> Any:
        return self._data().items()

    def keys(self) -> Any:
        return self._data().keys()

    def values(self) -> Any:
        return self._data().values()

    # Inheriting these would bring in a second metaclass.
    __contains__ = MutableMapping.__contains__
    get = MutableMapping.get
    update = MutableMapping.update
    setdefault = MutableMapping.setdefault


MutableMapping.register(Entries)


class Stream(Protocol):
    """Enough of a binary file for io.BufferedReader, io.TextIOWrapper and shutil."""

    __slots__ = ()
    closed = False

    def readable(self) -> bool:
        return "read" in self._type["operations"]

    def writable(self) -> bool:
        return "write" in self._type["operations"]

    def seekable(self) -> bool:
        return False

    def _do(self, operation: str, argument: object) -> Any:
        if operation not in self._type["operations"]:
            raise io.UnsupportedOperation(operation)
        return self._operations[operation](self, argument)

    def read(self, size: int | None = -1, /) -> bytes:
        return bytes(self._do("read", -1 if size is None else size))

    def read1(self, size: int = -1, /) -> bytes:
        """Return what one Read gives, since more of a pipe or a socket may never come."""
        return bytes(self._do("read1", size))

    def readinto(self, buffer: Any, /) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read1(len(view))
        view[: len(data)] = data
        return len(data)

    def write(self, data: Any, /) -> int:
        return int(self._do("write", data))

    def flush(self) -> None:
        """Do nothing: a Go Flush may add to the output, and is there to be called by name."""

    def close(self) -> None:
        """Do nothing, unless the Go type has Close."""


class GoIterator:
    """An iter.Seq or iter.Seq2. Dropping it stops Go's side, as a break does."""

    def __init__(self, operations: Any, yields: list[str], cursor: Object) -> None:
        self._operations, self._yields, self._cursor = operations, yields, cursor

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        step = self._operations["next"](self._cursor)
        if step is None:
            raise StopIteration
        return step[0] if len(step) == 1 else step

    def close(self) -> None:
        self._operations["stop"](self._cursor)

    def __del__(self) -> None:
        if hasattr(self, "_cursor") and not self._cursor._inherited:  # Ctrl-C may stop __init__.
            self.close()
