"""Declares the methods that a class gets from the protocols in _objects."""

from __future__ import annotations

from collections.abc import Iterator

from .. import _objects
from .._description import Type
from .annotations import ANY, Annotations

_FIXED: dict[type, tuple[str, ...]] = {
    _objects.Sized: ("__len__(self) -> int",),
    _objects.Closing: (
        "__enter__(self) -> _t.Self",
        "__exit__(self, *raised: object) -> None",
        "close(self) -> None",
    ),
    _objects.ArrayLike: (
        f"__array__(self, dtype: {ANY} = None, copy: bool | None = None)"
        f" -> _np.ndarray[{ANY}, {ANY}]",
    ),
    _objects.Elements: ("__len__(self) -> int",),
    _objects.Stream: (
        *(f"{name}(self) -> bool" for name in ("readable", "writable", "seekable")),
        *(f"{name}(self) -> None" for name in ("flush", "close")),
    ),
}
_BY_OPERATION = {
    "read": (
        "read(self, size: int | None = -1, /) -> bytes",
        "read1(self, size: int = -1, /) -> bytes",
        "readinto(self, buffer: _Buffer, /) -> int",
    ),
    "write": ("write(self, data: _Buffer, /) -> int",),
}


def declare_protocols(cls: type, types: list[Type], t: Type, annotate: Annotations) -> list[str]:
    """Of two methods of one name, the first wins, as it does among the class's bases."""
    chosen: dict[str, str] = {}
    for base in cls.__mro__:
        for heading in (*_FIXED.get(base, ()), *_typed(base, types, t, annotate)):
            chosen.setdefault(heading.partition("(")[0], f"def {heading}: ...")
    lines = list(chosen.values())
    if issubclass(cls, _objects.Elements) and t["kind"] != "map":
        lines += [
            "@_t.overload",
            f"def __getitem__(self, key: _Int, /) -> {annotate.returned(t['elem'])}: ...",
            "@_t.overload",
            f"def __getitem__(self, key: slice, /) -> {_sliced(t, annotate)}: ...",
        ]
    if issubclass(cls, _objects.Stream):
        lines += ["@property", "def closed(self) -> bool: ..."]
    return lines


def _sliced(t: Type, annotate: Annotations) -> str:
    if t["kind"] == "tuple":
        return f"tuple[{annotate.returned(t['elem'])}, ...]"
    return annotate.data(t)


def _typed(base: type, types: list[Type], t: Type, annotate: Annotations) -> Iterator[str]:
    match base:
        case _objects.Ranged:
            method = next(method for method in t["methods"] if method["name"] == "All")
            yield f"__iter__(self) -> _abc.Iterator[{annotate.step(types[method['results'][0]])}]"
        case _objects.Receiving:
            yield "__iter__(self) -> _t.Self"
            yield f"__next__(self) -> {annotate.returned(t['elem'])}"
        case _objects.Stream:
            for operation in t["operations"]:
                yield from _BY_OPERATION.get(operation, ())
        case _objects.Elements:
            key = annotate.accepted(t["key"]) if "key" in t else "_Int"
            yield f"__iter__(self) -> _abc.Iterator[{annotate.returned(t.get('key', t['elem']))}]"
            yield f"__setitem__(self, key: {key}, value: {annotate.accepted(t['elem'])}, /) -> None"
        case _objects.Entries:
            yield from _entries(t, annotate)


def _entries(t: Type, annotate: Annotations) -> Iterator[str]:
    key, value = annotate.accepted(t["key"]), annotate.accepted(t["elem"])
    keys, values = annotate.returned(t["key"]), annotate.returned(t["elem"])
    yield f"__getitem__(self, key: {key}, /) -> {values}"
    yield f"__delitem__(self, key: {key}, /) -> None"
    yield "__contains__(self, key: object, /) -> bool"
    yield f"items(self) -> _abc.ItemsView[{keys}, {values}]"
    yield f"keys(self) -> _abc.KeysView[{keys}]"
    yield f"values(self) -> _abc.ValuesView[{values}]"
    yield f"get(self, key: {key}, default: {ANY} = None) -> {values} | {ANY}"
    yield f"setdefault(self, key: {key}, default: {ANY} = None) -> {values}"
    yield f"update(self, other: _Map[{key}, {value}] | tuple[()] = (), /, **kwds: {value}) -> None"
