"""The annotation of a Go type, which is wider for what Go accepts than for what it gives."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..._runtime import dtypes
from .._description import Signature, Type

ANY = "_t.Any"
_NUMBERS = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
_TIMES = {"time.Time": "_datetime.datetime", "time.Duration": "_datetime.timedelta"}
_FILES = {"Read": "_Readable", "ReadAt": "_Readable", "Write": "_Writable", "Seek": "_Readable"}
_LONGEST_TUPLE = 8


def _dtype(described: Type) -> Any:
    return dtypes.BY_NUMBER[described["dtype"]]


def number_of(described: Type) -> str:
    return _NUMBERS[_dtype(described).kind]


def common(annotations: Iterable[str]) -> str:
    distinct = set(annotations)
    return distinct.pop() if len(distinct) == 1 else ANY


def _union(*parts: str) -> str:
    return " | ".join(dict.fromkeys(filter(None, parts)))


def _or_nil(annotation: str) -> str:
    whole = annotation == ANY or annotation.endswith(("| _MaybeNone", "| None"))
    return annotation if whole else f"{annotation} | _MaybeNone"


def _bundle(annotations: list[str], nothing: str) -> str:
    if len(annotations) > 1:
        return f"tuple[{', '.join(annotations)}]"
    return annotations[0] if annotations else nothing


class Annotations:
    """Follows the converters, and what pyext/goload encodes."""

    def __init__(self, types: list[Type], class_name: Callable[[int], str]) -> None:
        self._types, self._class_name = types, class_name
        self._open: list[int] = []

    @contextlib.contextmanager
    def _within(self, number: int) -> Iterator[Type]:
        """Note a type that is being spelled, since it may be made of itself."""
        self._open.append(number)
        yield self._types[number]
        self._open.pop()

    def _class_of(self, number: int) -> str:
        return self._class_name(number) if "name" in self._types[number] else ""

    def accepted(self, number: int) -> str:
        if number in self._open:
            return ANY
        with self._within(number) as described:
            return self._accepted(number, described)

    def _accepted(self, number: int, t: Type) -> str:
        match t["kind"]:
            case "number":
                return _union(f"_{number_of(t).title()}", _TIMES.get(t["id"], ""))
            case "string":
                return "str"
            case "time":
                return "_datetime.datetime"
            case "slice":
                return f"_Slice[{self.accepted(t['elem'])}]"
            case "array":
                return "_Memory | None"
            case "list" | "tuple":
                items, nil = f"_List[{self.accepted(t['elem'])}]", "None" * (t["kind"] == "list")
                return _union(self._class_of(number), items, "_nd.Array", nil)
            case "map":
                return f"_Map[{self.accepted(t['key'])}, {self.accepted(t['elem'])}] | None"
            case "struct":
                return _union(self._class_of(number), "_Fields")
            case "reference" | "pointer":
                elem = self.accepted(t["elem"]).removesuffix(" | None")
                return _union(elem, "_Memory" * ("source" in t), "None")
            case "interface":
                return self._accepted_interface(number, t)
            case "func":
                return f"{self._callback(t['call'])} | None"
            case "iterator":
                steps = [self.accepted(n) for n in t["yields"]]
                pairs = f"_Map[{', '.join(steps)}]" * (len(steps) == 2)
                return _union(f"_abc.Iterable[{_bundle(steps, '')}]", pairs, "None")
            case "channel":
                return _union(self._channel(number, t), "None")
        return "_t.Never"

    def _accepted_interface(self, number: int, t: Type) -> str:
        if t["id"] == "error":
            return "BaseException | type[_GoError] | None"
        if not (t.get("methods") or t.get("implementers")):
            return "object"
        others = [_TIMES.get(self._types[n]["id"], "") for n in t.get("implementers", ())]
        if "source" in t:
            files = (_FILES[m["name"]] for m in t["methods"] if m["name"] in _FILES)
            others.append(next(files, "_Closable"))
        if t.get("is_error"):
            others.append("_GoError")
        return _union(self._class_of(number) or "_Object", *others, "None")

    def _callback(self, call: Signature) -> str:
        def given(number: int) -> str:
            if self._types[number]["kind"] != "slice":
                return self.returned(number)
            dtype = _dtype(self._types[number])
            return f"_np.ndarray[{ANY}, _np.dtype[_np.{dtype.type.__name__}]]"

        result = _bundle([self.accepted(n) for n in call.get("results", ())], "object")
        return self._callable(call, given, result)

    def _callable(self, call: Signature, parameter: Callable[[int], str], result: str) -> str:
        if call.get("variadic"):
            return f"_abc.Callable[..., {result}]"
        return f"_abc.Callable[[{', '.join(map(parameter, call.get('parameters', ())))}], {result}]"

    def _channel(self, number: int, t: Type) -> str:
        if "name" in t or "next" not in t.get("operations", ()):
            return self._class_of(number) or "_Object"
        return f"_abc.Iterator[{self.returned(t['elem'])}]"

    def results(self, signature: Signature) -> str:
        return _bundle([self.returned(n) for n in signature.get("results", ())], "None")

    def step(self, iterator: Type) -> str:
        return _bundle([self.returned(n) for n in iterator["yields"]], "")

    def returned(self, number: int) -> str:
        if number in self._open:
            return self._class_of(number) if self._types[number].get("wrapped") else ANY
        with self._within(number) as described:
            return self._returned(number, described)

    def _returned(self, number: int, t: Type) -> str:
        match t["kind"]:
            case "number" | "string" | "tuple" if t.get("wrapped"):
                return self._class_name(number)
            case "list" | "map" if t.get("wrapped"):
                return _or_nil(self._class_name(number))
            case "list" | "map":
                return _or_nil(self.data(t))
            case "number":
                return number_of(t)
            case "string":
                return "str"
            case "time":
                return "_datetime.datetime"
            case "slice" | "tuple":
                return self.data(t)
            case "array":
                return _or_nil("_nd.Array")
            case "struct":
                return self._class_of(number) or f"dict[str, {ANY}]"
            case "reference":
                return _or_nil(self._class_of(t["elem"]) or ANY)
            case "pointer":
                return f"{self.returned(t['elem']).removesuffix(' | None')} | None"
            case "interface" if t["id"] == "error":
                return "_GoError | None"
            case "interface" if t.get("methods") or t.get("implementers"):
                return _or_nil(self._class_of(number) or ANY)
            case "func":
                plain = self._callable(t["call"], self.accepted, self.results(t["call"]))
                return _or_nil(self._class_of(number) or plain)
            case "iterator":
                return _or_nil(f"_Iterator[{self.step(t)}]")
            case "channel":
                return _or_nil(self._channel(number, t))
        return ANY

    def data(self, container: Type) -> str:
        """Annotate a plain copy of a slice, an array or a map."""
        if container["kind"] == "slice":
            return "_nd.Array"
        elem = self.returned(container["elem"])
        if container["kind"] == "map":
            return f"dict[{self.returned(container['key'])}, {elem}]"
        if container["kind"] == "list":
            return f"list[{elem}]"
        length = container.get("length", 0)
        items = [elem] * length if length <= _LONGEST_TUPLE else [elem, "..."]
        return f"tuple[{', '.join(items) or '()'}]"
