"""What a library says of itself. pyext/goload writes it, and omits what is empty or false.

Types are referred to by their place in ``Description["types"]``.
"""

from __future__ import annotations

from typing import Any, Literal, Required, TypeAlias, TypedDict

Kind: TypeAlias = Literal[
    "number",
    "string",
    "bytes",  # only between our own halves
    "time",
    "slice",  # of numbers
    "array",  # *bridge.Array
    "list",  # any other slice
    "tuple",  # a Go array
    "map",
    "struct",
    "reference",  # a pointer to a type that has objects
    "pointer",  # any other pointer: an optional value
    "interface",
    "func",
    "iterator",
    "channel",
    "unbound",
]


class Signature(TypedDict, total=False):
    """A function type, without a first context or a last error."""

    parameters: list[int]
    results: list[int]
    variadic: bool  # the last parameter is the slice
    context: bool
    fails: bool


class Function(Signature, total=False):
    """A function, a method, the accessor of a field, or an operation behind a protocol."""

    number: Required[int]
    name: Required[str]
    instance: str  # such as "[float64]": a generic function is listed once for each
    doc: str
    source: str  # the declaration as it was written
    names: list[str]  # of the parameters, with "self" first in a method
    promoted: bool
    refusal: str  # why it cannot be called
    lends: list[bool]  # whether each parameter gets Python's memory, and not a copy


class Attribute(TypedDict, total=False):
    """A field, or a package's variable."""

    name: Required[str]
    type: Required[int]
    doc: str
    get: Function
    set: Function
    promoted: bool
    refusal: str


class Type(TypedDict, total=False):
    kind: Required[Kind]
    go: Required[str]  # as Go prints it
    id: Required[str]  # with the whole import path: its name in pickles
    name: str
    package: str
    doc: str
    dtype: int  # of a number, or of those that a slice or pointer leads to
    read_only: bool
    elem: int
    key: int
    length: int
    call: Signature  # of a func or an iterator
    yields: list[int]
    source: int  # the type as which Python offers an iterable, a file or a pointer's number
    has_objects: bool  # Python can hold a Go value of the type
    wrapped: bool  # results are instances of its class, as those of a named struct always are
    is_error: bool  # its class is an exception
    constants: list[list[str]]  # names and values: its class is an IntEnum
    fields: list[Attribute]
    methods: list[Function]
    operations: dict[str, Function]
    implementers: list[int]  # of an interface
    encoding: Literal["binary", "gob", "value"]  # of pickles
    hidden: str  # a field that is not exported
    abi1: bool  # of an old library, which takes no nil array and no bytes


class Constant(TypedDict, total=False):
    name: Required[str]
    kind: Required[Literal["bool", "int", "float", "complex", "str"]]
    value: Required[str]
    doc: str
    type: str  # the id of a named type


class Sentinel(TypedDict, total=False):
    """A variable or constant that holds an error."""

    number: Required[int]
    name: Required[str]
    get: Required[Function]
    doc: str


class TypeName(TypedDict):
    name: str
    type: int


class Unbound(TypedDict, total=False):
    name: Required[str]
    refusal: Required[str]
    doc: str
    source: str
    is_type: bool


class Package(TypedDict, total=False):
    name: Required[str]
    path: Required[str]
    doc: Required[str]
    functions: list[Function]
    types: list[TypeName]
    constants: list[Constant]
    variables: list[Attribute]
    sentinels: list[Sentinel]
    unbound: list[Unbound]


class Description(TypedDict):
    packages: list[Package]
    types: list[Type]


def from_abi1(old: dict[str, Any]) -> Description:
    """Translate what a library of ABI 1 says: one package, of flat functions."""
    kinds: tuple[Kind, ...] = ("number", "string", "slice", "array")
    types: list[Type] = []

    def add(kind: Kind, go: str, dtype: int) -> int:
        described: Type = {"kind": kind, "go": go, "id": go, "dtype": dtype, "abi1": True}
        if kind == "slice":
            described["elem"] = add("number", go.removeprefix("[]"), dtype)
        types.append(described)
        return len(types) - 1

    def add_all(slots: list[dict[str, Any]] | None) -> list[int]:
        return [add(kinds[slot["form"]], slot["type"], slot["dtype"]) for slot in slots or ()]

    functions: list[Function] = [
        {
            "number": number,
            "name": f["name"],
            "doc": f["doc"],
            "source": f["signature"],
            "names": [] if f["refusal"] else f["names"] or [],
            "parameters": [] if f["refusal"] else add_all(f["parameters"]),
            "results": add_all(f["results"]),
            "refusal": f["refusal"] and f"{f['refusal']}, or rebuild the library",
        }
        for number, f in enumerate(old["functions"])
    ]
    package: Package = {"name": old["name"], "path": "", "doc": old["doc"], "functions": functions}
    return {"packages": [package], "types": types}
