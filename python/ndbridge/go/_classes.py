"""Makes the Python class of a Go type."""

from __future__ import annotations

import copyreg
import enum
import inspect
import operator
from typing import Any, Protocol

from .._runtime import shim
from . import _objects
from ._converters.scalars import dtype_of
from ._description import Attribute, Function, Type
from ._function import Binding, Home


class Library(Home, Protocol):
    def class_of(self, number: int) -> type: ...


class GoClass(type):
    """The classes that are made here pickle by their library, and their subclasses by name."""

    def __repr__(cls) -> str:
        described = vars(cls).get("_type")
        return f"<Go type {described['go']}>" if described else super().__repr__()


class GoInterfaceClass(GoClass):
    """Go's types implement an interface without naming it."""

    def __subclasscheck__(cls: Any, other: type) -> bool:
        library: Any = getattr(other, "_library", None)
        if library is cls._library and "_type" in vars(cls):
            number = library.numbers.get(getattr(other, "_type", {}).get("id"))
            if number in cls._type.get("implementers", ()):
                return True
        return type.__subclasscheck__(cls, other)

    def __instancecheck__(cls, value: object) -> bool:
        return issubclass(type(value), cls)


class GoEnumClass(enum.EnumType):
    pass


def _locate_class(cls: Any) -> Any:
    if "_locate" in vars(cls):
        return cls._locate
    if "_type" not in vars(cls):
        return cls.__qualname__
    return _find_class_v1, (cls._library, cls._type["id"])


def _find_class_v1(library: Any, type_id: str) -> Any:
    """Find a pickled class. Its name and module are part of the pickle's format."""
    return library.class_of(library.number_of(type_id))


copyreg.pickle(GoClass, _locate_class)
copyreg.pickle(GoInterfaceClass, _locate_class)
copyreg.pickle(GoEnumClass, _locate_class)


class Operations(dict[str, shim.GuestFunction]):
    """Those behind a type's protocols, bound on first use."""

    def __init__(self, home: Home, described: Type) -> None:
        self._home, self._type = home, described

    def __missing__(self, name: str) -> shim.GuestFunction:
        binding = Binding(self._home, self._type["operations"][name], _title(self._type))
        if name in ("assign", "call"):
            binding.name = _title(self._type)
        return self.setdefault(name, binding.make(shim.GuestFunction))


def _title(described: Type) -> str:
    return described.get("name", described["go"])


def make_property(home: Home, attribute: Attribute, owner: str) -> property:
    get, put = (
        Binding(home, accessor, owner).make(shim.GuestFunction)
        for accessor in (attribute["get"], attribute["set"])
    )
    made = property(get, put)
    heading = f"{attribute['name']} {home.types[attribute['type']]['go']}"
    made.__doc__ = f"{heading}\n\n{attribute.get('doc', '')}".rstrip()
    return made


def _namespace(library: Library, number: int) -> dict[str, Any]:
    described = library.types[number]
    namespace = {
        "__slots__": (),
        "__doc__": described.get("doc", f"The Go type {described['go']}."),
        "_library": library,
        "_type": described,
    }
    for method in described.get("methods", ()):
        binding = Binding(library, method, _title(described))
        binding.holder = lambda: library.class_of(number)
        namespace[method["name"]] = binding.make(shim.GuestMethod)
    return namespace


def _protocols(library: Library, number: int) -> list[type]:
    described = library.types[number]
    methods = {method["name"]: method for method in described.get("methods", ())}
    operations, kind = described["operations"], described["kind"]

    def result_of(name: str) -> Type | None:
        """Give the one result of a method that takes nothing."""
        method: Function | None = methods.get(name)
        if method is None or len(method["parameters"]) > 1 or len(method.get("results", ())) != 1:
            return None
        return library.types[method["results"][0]]

    def gives(name: str, *type_ids: str) -> bool:
        result = result_of(name)
        return result is not None and result["id"] in type_ids

    clones = gives("Clone", described["id"], f"*{described['id']}")
    earned: dict[type, object] = {
        _objects.Printed: gives("String", "string"),
        _objects.Sized: gives("Len", "int", "int64", "uint", "uint64", "int32", "uint32"),
        _objects.Ranged: (result := result_of("All")) and result["kind"] == "iterator",
        _objects.Closing: "Close" in methods and len(methods["Close"]["parameters"]) == 1,
        _objects.OnlyCloned: clones and "encoding" not in described,
        _objects.Cloned: clones,
        _objects.OwnArray: gives("Array", "*ndbridge/bridge.Array"),
        _objects.ArrayLike: "matrix" in operations or kind == "slice",
        _objects.Record: "equals" in operations,
        _objects.Called: "call" in operations,
        _objects.Receiving: kind == "channel" and "next" in operations,
        _objects.Entries: kind == "map",
        _objects.Elements: "data" in operations,
        _objects.Stream: "read" in operations or "write" in operations,
    }
    return [protocol for protocol, has in earned.items() if has]


def make_object_class(library: Library, number: int) -> type[_objects.Object]:
    described, namespace = library.types[number], _namespace(library, number)
    namespace["_operations"] = Operations(library, described)
    fields = described.get("fields", ())
    for field in fields:
        namespace[field["name"]] = make_property(library, field, _title(described))
    if described["kind"] == "struct":
        namespace["__signature__"] = _Signature(library, [f for f in fields if _is_name(f["name"])])
    bases = (*_protocols(library, number), _objects.Object)
    metaclass = GoInterfaceClass if described["kind"] == "interface" else GoClass
    cls: Any = metaclass(_title(described), bases, namespace)
    return cls  # type: ignore[no-any-return]


def _is_name(name: str) -> bool:
    return name.isidentifier() and name not in ("None", "True", "False")


class _Signature:
    """That of a struct's constructor, which only its class has."""

    def __init__(self, library: Library, fields: list[Attribute]) -> None:
        self._fields = [(f["name"], library.types[f["type"]]["go"]) for f in fields]

    def __get__(self, instance: object, owner: type) -> inspect.Signature | None:
        if instance is not None or "_type" not in vars(owner):
            return None
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Signature(
            [inspect.Parameter(name, kind, default=..., annotation=go) for name, go in self._fields]
        )


def _reduce_value(self: Any, protocol: int) -> tuple[Any, ...]:
    plain = next(kind for kind in (int, float, complex, str) if isinstance(self, kind))
    value = str.__str__(self) if plain is str else plain(self)
    return _make_value_v1, (self._library, self._type["id"], value)


def _make_value_v1(library: Any, type_id: str, value: object) -> Any:
    """Unpickle a named number or string. Its name and module are part of the pickle's format."""
    return _find_class_v1(library, type_id)(value)


def _unnamed_member(cls: Any, value: Any) -> Any:
    """Go's integers may have any value, such as that of several flags."""
    member = int.__new__(cls, operator.index(value))
    member._name_, member._value_ = None, int(member)
    return member


def _repr_member(self: Any) -> str:
    name = type(self).__name__
    return f"<{name}.{self._name_}: {int(self)}>" if self._name_ else f"{name}({int(self)})"


def _string(self: Any) -> str:
    return str(self.String())


def make_value_class(library: Library, number: int) -> type:
    """Make a subclass of the Python type that a named number or string crosses as."""
    described, namespace = library.types[number], _namespace(library, number)
    base: type = str
    if described["kind"] == "number":
        family = dtype_of(library.converter(number)).kind
        base = {"f": float, "c": complex, "b": object}.get(family, int)
    elif described["kind"] != "string":
        base = object
    if base is object:  # bool and datetime: the class only holds the methods
        return GoClass(_title(described), (), namespace)
    namespace["__reduce_ex__"] = _reduce_value
    printer = namespace.get("String")
    if printer and len(printer._binding.parameters) == 1 and not printer._binding.refusal:
        namespace["__str__"] = namespace["__repr__"] = _string
    if "constants" not in described:
        return GoClass(_title(described), (base,), namespace)
    return _make_enum(described, namespace)


def _make_enum(described: Type, namespace: dict[str, Any]) -> type:
    name, bases = _title(described), (enum.IntEnum,)
    members = {constant: int(value) for constant, value in described["constants"]}
    body = GoEnumClass.__prepare__(name, bases)
    for constant, value in members.items():
        body[constant] = value
    cls = GoEnumClass(name, bases, body)
    del namespace["__slots__"]
    namespace |= {"_missing_": classmethod(_unnamed_member), "__repr__": _repr_member}
    if "String" in members:  # which hides the method
        namespace.pop("__str__", None)
    for key, value in namespace.items():
        if key not in members:
            setattr(cls, key, value)
    return cls
