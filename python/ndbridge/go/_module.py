"""Makes the Python module of a Go package."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._runtime import shim
from ._classes import make_property
from ._description import Constant, Package, Unbound
from ._exceptions import make_sentinel_class
from ._function import Binding, GenericBinding

_READERS: dict[str, Callable[[str], Any]] = {
    "bool": "true".__eq__,
    "int": int,
    "float": float,
    "complex": complex,
    "str": str,
}


class Module(ModuleType):
    """Each package has a subclass, whose properties are its variables."""

    _library: Any
    _package: Package

    def __reduce__(self) -> tuple[Any, ...]:
        return self._library.locate_module(self)  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return sorted({*vars(self), *self.__all__})


def _variable(accessors: property) -> property:
    get, put = accessors.fget, accessors.fset
    assert get and put
    made = property(lambda _: get(), lambda _, value: put(value))  # type: ignore[call-arg]
    made.__doc__ = accessors.__doc__
    return made


def _constant(library: Any, constant: Constant) -> Any:
    value = _READERS[constant["kind"]](constant["value"])
    number = library.numbers.get(constant.get("type"))
    described = {} if number is None else library.types[number]
    if (described.get("wrapped") or "constants" in described) and not described.get("is_error"):
        return library.class_of(number)(value)
    return value


def _unbound(library: Any, member: Unbound) -> Binding:
    return Binding(
        library,
        {
            "number": -1,
            "name": member["name"],
            "doc": member.get("doc", ""),
            "source": member.get("source", f"type {member['name']}"),
            "refusal": member["refusal"],
        },
    )


def make_module(library: Any, package: Package, name: str, position: int) -> Module:
    variables = {
        variable["name"]: _variable(make_property(library, variable, ""))
        for variable in package.get("variables", ())
    }
    namespace = {**variables, "_library": library, "_package": package}
    module: Module = type("module", (Module,), namespace)(name, package["doc"])
    members: dict[str, Any] = {}

    bindings = [_unbound(library, member) for member in package.get("unbound", ())]
    for _, group in itertools.groupby(package.get("functions", ()), operator.itemgetter("name")):
        listed = list(group)
        generic = "instance" in listed[0]
        bindings.append(GenericBinding(library, listed) if generic else Binding(library, listed[0]))
    for binding in bindings:
        binding.holder = lambda: module
        members[binding.name] = binding.make(shim.GuestFunction, name)

    for named in package.get("types", ()):
        members[named["name"]] = library.class_of(named["type"])
    for constant in package.get("constants", ()):
        members[constant["name"]] = _constant(library, constant)
    for sentinel in package.get("sentinels", ()):
        locate = _find_member_v1, (library, position, sentinel["name"])
        cls = members[sentinel["name"]] = make_sentinel_class(library, sentinel, locate)
        library.sentinels[sentinel["number"]] = cls
        library.enrol(cls, package["path"])
    readable = [v["name"] for v in package.get("variables", ()) if "refusal" not in v]
    vars(module).update(members, __all__=[*members, *readable])
    return module


def _find_member_v1(library: Any, position: int, name: str) -> Any:
    """Find a pickled sentinel. Its name and module are part of the pickle's format."""
    return getattr(library.modules[position], name)
