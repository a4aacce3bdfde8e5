"""Writes the .pyi of each module of a library."""

from __future__ import annotations

import enum
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence

from .. import _objects
from .._description import Attribute, Function, Type
from .._function import python_names
from .._guest import Guest
from . import prelude
from .annotations import ANY, Annotations, common, number_of
from .names import can_spell, docstring, identifier, submodule_names
from .protocols import declare_protocols

_HEADER = "# Written by python -m ndbridge from Go source. Do not edit."


def stub_files(library: Guest) -> dict[str, str]:
    """Return the files of a package: one module's stub, or several and an index of them."""
    names = submodule_names(library.description["packages"])
    homes = _Homes(library, names)
    stubs = [_Stub(library, position, homes) for position in range(len(names))]
    for stub in stubs:
        stub.declare_members()
    for number in homes.private:  # which grows meanwhile
        stubs[0].declare_private_class(number)
    if len(stubs) == 1:
        return {"__init__.pyi": stubs[0].text()}
    index = [_HEADER, *(f"from . import {name} as {name}" for name in names), ""]
    files = {f"{name}.pyi": stub.text() for name, stub in zip(names, stubs, strict=True)}
    return files | {"__init__.pyi": "\n".join(index)}


class _Homes:
    """Where each class is declared. Those that no module offers are private to the first."""

    def __init__(self, library: Guest, modules: list[str]) -> None:
        self._types, self._taken = library.types, set(prelude.RESERVED)
        self.modules = [(name, self.private_name(name)) for name in modules]
        self.private: list[int] = []
        self.places: dict[int, tuple[int, str]] = {}
        for position, package in enumerate(library.description["packages"]):
            for named in package.get("types", ()):
                t = self._types[named["type"]]
                own = (t.get("package"), t.get("name")) == (package["path"], named["name"])
                if own and can_spell(named["name"]):
                    self.places[named["type"]] = position, named["name"]

    def private_name(self, text: str) -> str:
        name = identifier(f"_{text.strip('_]')}", self._taken)
        self._taken.add(name)
        return name

    def find(self, number: int) -> tuple[int, str]:
        if number not in self.places:
            self.places[number] = 0, self.private_name(self._types[number]["go"])
            self.private.append(number)
        return self.places[number]


def _block(heading: str, body: Iterable[str]) -> list[str]:
    lines = [f"    {line}" if line else "" for line in body]
    return [f"{heading}:", *lines] if lines else [f"{heading}: ..."]


def _refused(name: str, doc: str | None) -> list[str]:
    """Declare what exists only to say why it cannot be used."""
    return [f"{name}: object", *docstring(doc)]


class _Stub:
    def __init__(self, library: Guest, position: int, homes: _Homes) -> None:
        self._library, self._position, self._homes = library, position, homes
        self._module, self._types = library.modules[position], library.types
        self._annotate = Annotations(library.types, self._class_name)
        self._declarations: list[list[str]] = []
        self._imported: set[int] = set()
        # In a class, a member hides a type of its name, which then goes by an alias.
        self._members: set[str] = set()
        self._aliases: dict[str, str] = {}

    def text(self) -> str:
        siblings = [self._homes.modules[position] for position in sorted(self._imported)]
        aliases = [f"{alias}: _t.TypeAlias = {name}" for name, alias in self._aliases.items()]
        parts = [
            [_HEADER, *docstring(self._module.__doc__)],
            prelude.IMPORTS.splitlines(),
            [f"from . import {name} as {alias}" for name, alias in siblings],
            ["__all__ = [", *(f"    {name!r}," for name in self._module.__all__), "]"],
            *self._declarations,
            aliases,
            prelude.HELPERS.splitlines(),
        ]
        return "\n\n".join("\n".join(part) for part in parts if part) + "\n"

    def _class_name(self, number: int) -> str:
        if self._types[number]["id"] == "error":
            return "_GoError"
        position, name = self._homes.find(number)
        if position != self._position:
            self._imported.add(position)
            return f"{self._homes.modules[position][1]}.{name}"
        if name in self._members and name not in self._aliases:
            self._aliases[name] = self._homes.private_name(name)
        return self._aliases[name] if name in self._members else name

    def declare_members(self) -> None:
        self._declarations += [lines for name, lines in self._module_members() if can_spell(name)]

    def declare_private_class(self, number: int) -> None:
        self._declarations.append(["@_t.type_check_only", *self._class(number)])

    def _module_members(self) -> Iterator[tuple[str, list[str]]]:
        package, live = self._module._package, vars(self._module)
        for constant in package.get("constants", ()):
            name = constant["name"]
            yield name, [self._constant(name, live[name]), *docstring(constant.get("doc"))]
        for variable in package.get("variables", ()):
            name = variable["name"]
            held = "object" if "refusal" in variable else self._annotate.returned(variable["type"])
            yield name, [f"{name}: {held}", *docstring(variable.get("doc"))]
        for name, group in itertools.groupby(
            package.get("functions", ()), operator.itemgetter("name")
        ):
            yield name, self._function(list(group), live[name].__doc__)
        for named in package.get("types", ()):
            yield named["name"], self._named_type(named["name"], named["type"])
        for name in (sentinel["name"] for sentinel in package.get("sentinels", ())):
            heading = f"class {name}(_GoError, metaclass=_GoClass)"
            yield name, _block(heading, docstring(live[name].__doc__))
        for name in (member["name"] for member in package.get("unbound", ())):
            yield name, _refused(name, live[name].__doc__)

    def _constant(self, name: str, value: object) -> str:
        if type(value) in (bool, int, str):
            return f"{name}: _t.Final = {value!r}"
        if type(value) in (float, complex):
            return f"{name}: _t.Final[{type(value).__name__}]"
        number = self._library.numbers[vars(type(value))["_type"]["id"]]
        return f"{name}: _t.Final[{self._class_name(number)}]"

    def _named_type(self, name: str, number: int) -> list[str]:
        if self._homes.places.get(number) == (self._position, name):
            return self._class(number)
        if "package" not in self._types[number]:
            return [f"{name}: _t.Final[type]"]
        return [f"{name}: _t.TypeAlias = {self._class_name(number)}"]

    def _function(
        self, instances: Sequence[Function], doc: str | None, receiver: str = ""
    ) -> list[str]:
        """Of a generic function, annotate what all its instances have in common."""
        first = instances[0]
        if first.get("refusal"):
            return _refused(first["name"], doc)
        names = python_names(first.get("names", []))
        parameters = [receiver] if receiver else []
        for position in range(len(parameters), len(names)):
            rest = first.get("variadic", False) and position == len(names) - 1
            accepted = common(self._parameter(i["parameters"][position], rest) for i in instances)
            parameters.append(f"{'*' * rest}{names[position]}: {accepted}")
        result = common(map(self._annotate.results, instances))
        heading = f"def {first['name']}({', '.join(parameters)}) -> {result}"
        return ["@_generic"] * ("instance" in first) + _block(heading, docstring(doc))

    def _parameter(self, number: int, variadic: bool) -> str:
        if not variadic:
            return self._annotate.accepted(number)
        element = self._annotate.accepted(self._types[number]["elem"])
        return f"{element} | _Memory" if self._types[number]["kind"] == "slice" else element

    def _class(self, number: int) -> list[str]:
        t, cls = self._types[number], self._library.class_of(number)
        name = self._homes.places[number][1]
        constants = dict(t.get("constants", ())) if issubclass(cls, enum.Enum) else {}
        fields = [field for field in t.get("fields", ()) if can_spell(field["name"])]
        methods = [m for m in t.get("methods", ()) if can_spell(m["name"])]
        self._members = {*constants, *(f["name"] for f in fields), *(m["name"] for m in methods)}

        body = docstring(cls.__doc__)
        body += [f"{key} = {value}" for key, value in constants.items() if can_spell(key)]
        if methods:  # by which no class of Python's own passes for a Go interface
            body.append(f"_library: _t.ClassVar[{ANY}]")
        if "__signature__" in vars(cls):
            body.append(f"__signature__: _t.ClassVar[{ANY}]")
        if t.get("is_error") and t["kind"] in ("number", "string"):
            body.append(f"value: {self._annotate.returned(number)}")
        body += self._constructor(number, fields)
        for field in fields:
            body += self._field(field, vars(cls)[field["name"]].__doc__, not t.get("is_error"))
        bases = _bases(t, cls)
        # The methods of a bool or a time are called on the class, as in Time.Unix(moment).
        receiver = f"self: {ANY}" if bases.startswith("metaclass") else "self"
        for method in methods:
            if method["name"] not in constants:
                body += self._function([method], vars(cls)[method["name"]].__doc__, receiver)
        if issubclass(cls, _objects.Called):
            call: Function = {**t["operations"]["call"], "name": "__call__"}
            body += self._function([call], None, "self")
        body += declare_protocols(cls, self._types, t, self._annotate)
        self._members = set()
        checkable = ["@_t.runtime_checkable"] * (bases == "_t.Protocol")
        return checkable + _block(f"class {name}({bases})", body)

    def _constructor(self, number: int, fields: list[Attribute]) -> list[str]:
        t = self._types[number]
        if "new" not in t.get("operations", ()):
            return []
        value = f"value: {self._annotate.accepted(number)} = ..., /"
        keywords = [f"{f['name']}: {self._annotate.accepted(f['type'])} = ..." for f in fields]
        if t.get("is_error"):
            parameters = ["*args: object", *keywords]
        else:
            parameters = [value, "*", *keywords] if keywords else [value]
        return [f"def __init__(self, {', '.join(parameters)}) -> None: ..."]

    def _field(self, field: Attribute, doc: str | None, settable: bool) -> list[str]:
        name, number = field["name"], field["type"]
        if "refusal" in field:
            return _refused(name, field["refusal"])
        getter = f"def {name}(self) -> {self._annotate.returned(number)}"
        setter = f"def {name}(self, value: {self._annotate.accepted(number)}) -> None: ..."
        return ["@property", *_block(getter, docstring(doc))] + [
            f"@{name}.setter",
            setter,
        ] * settable


def _bases(t: Type, cls: type) -> str:
    if issubclass(cls, enum.Enum):
        return "_enum.IntEnum"
    if issubclass(cls, str):  # which has a metaclass in typeshed
        return "str"
    if issubclass(cls, Exception):
        return "_GoError, metaclass=_GoClass"
    if issubclass(cls, int | float | complex):
        return f"{number_of(t)}, metaclass=_GoClass"
    if t["kind"] == "interface":
        return "_t.Protocol"
    return "_Object" if issubclass(cls, _objects.Object) else "metaclass=_GoClass"
