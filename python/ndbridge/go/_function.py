"""Go's functions and methods. The shim makes plain calls by itself, and brings the rest here."""

from __future__ import annotations

import functools
import inspect
import keyword
import operator
import sys
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from .._array import Array
from .._runtime import shim
from . import _description
from ._converters import Context, Converter, Crossing, Refusal, check_size
from ._converters.containers import convert_each


class Home(Context, Protocol):
    guest: object


def python_names(names: list[str]) -> list[str]:
    chosen: list[str] = []
    for position, name in enumerate(names, 1):
        # Python normalizes the keywords of a call, so that a micro sign arrives as a mu.
        name = unicodedata.normalize("NFKC", name) if name.isidentifier() else f"_{position}"
        while keyword.iskeyword(name) or name in chosen:
            name += "_"
        chosen.append(sys.intern(name))
    return chosen


class Binding:
    """What a function knows of itself, and the way of calls whose arguments need converting."""

    def __init__(self, home: Home, described: _description.Function, owner: str = "") -> None:
        self.home, self.described = home, described
        self.name = f"{owner}.{described['name']}" if owner else described["name"]
        self.names = python_names(described.get("names", []))
        self.parameters = [home.converter(n) for n in described.get("parameters", ())]
        self.refusal = described.get("refusal", "")
        # Gives what the function is an attribute of, for pickles.
        self.holder: Callable[[], object] | None = None

    def make(self, kind: type[shim.GuestFunction], module: str = "") -> shim.GuestFunction:
        described = self.described
        results = [self.home.converter(n) for n in described.get("results", ())]
        slots = b"".join(bytes(converter.slot()) for converter in self.parameters + results)
        names = tuple(self.names) if self._takes_plain_calls() else None
        self.function = kind(
            self.home.guest, self, described["number"], len(self.parameters), names, slots
        )
        doc = f"{described.get('source', '')}\n\n{described.get('doc', '')}".strip()
        if self.refusal:
            doc += f"\n\nPython cannot call it: {self.refusal}."
        elif kept := self._kept():
            doc += f"\n\nGo may keep {', '.join(kept)}, and so gets a copy that is written back."
        vars(self.function).update(
            __name__=described["name"], __qualname__=self.name, __module__=module, __doc__=doc
        )
        return self.function

    def has_type(self, func: Converter) -> bool:
        """Say whether this is one Go function, which Go could assign to a func type."""
        own: Mapping[str, object] = self.described
        wanted: Mapping[str, object] = func.type["call"]
        parts = _description.Signature.__annotations__
        single = func.context is self.home and "source" in own and not self.refusal
        return single and type(self) is Binding and all(own.get(p) == wanted.get(p) for p in parts)

    def _kept(self) -> list[str]:
        lends = self.described.get("lends", ())
        kept = [i for i, lent in enumerate(lends) if not lent]
        return [self.names[i] for i in kept if self.parameters[i].type["kind"] == "slice"]

    def _takes_plain_calls(self) -> bool:
        return not (self.refusal or self.described.get("variadic"))

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [
            inspect.Parameter(name, kind, annotation=converter.go)
            for name, converter in zip(self.names, self.parameters, strict=True)
        ]
        if self.described.get("variadic"):
            last = parameters[-1]
            parameters[-1] = last.replace(
                kind=last.VAR_POSITIONAL, annotation=last.annotation.removeprefix("[]")
            )
        results = ", ".join(self.home.types[n]["go"] for n in self.described.get("results", ()))
        return inspect.Signature(parameters, return_annotation=results or None)

    def __repr__(self) -> str:
        return f"<Go {' '.join(self.described.get('source', self.name).split())}>"

    def __getitem__(self, arguments: object) -> shim.GuestFunction:
        raise TypeError(f"{self.name} is not generic")

    def locate(self) -> tuple[Any, ...]:
        if self.holder is None:
            raise TypeError(f"cannot pickle {self.name}")
        return getattr, (self.holder(), self.described["name"])

    def arrange(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        """Return one value for each parameter."""
        if self.refusal:
            raise TypeError(f"Python cannot call {self.name}: {self.refusal}")
        count, variadic = len(self.parameters), self.described.get("variadic")
        if keywords or (len(args) < count - 1 if variadic else len(args) != count):
            try:
                args = self.signature.bind(*args, **keywords).args
            except TypeError as error:
                raise TypeError(f"{self.name}: {error}") from None
        if not variadic:
            return args
        rest = args[count - 1 :]
        # One array stands for its elements, as Go's x... does.
        whole = len(rest) == 1 and isinstance(rest[0], Array | np.ndarray) and rest[0].ndim > 0
        if whole and self.parameters[-1].type["kind"] == "slice":
            return args
        return (*args[: count - 1], _Rest(rest) or None)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        crossing, values = Crossing(), []
        given = self.arrange(args, keywords)
        for name, converter, value in zip(self.names, self.parameters, given, strict=True):
            crossing.argument, crossing.values = name, 0
            try:
                check_size(value)
                if type(value) is _Rest:
                    values.append(convert_each(converter.elem, value, crossing))
                else:
                    values.append(converter.convert(value, crossing))
            except Refusal as refusal:
                raise refusal.error(f"{self.name}: argument {name}", converter.go) from None
        return crossing.call(self.name, self.function, values)


class _Rest(tuple[Any, ...]):
    """The arguments for a variadic parameter."""


class GenericBinding(Binding):
    """Chooses among the instances of a generic function by the arguments, or by a subscript."""

    def __init__(self, home: Home, instances: list[_description.Function]) -> None:
        super().__init__(home, instances[0])
        self._instances = {i["instance"]: Binding(home, i) for i in instances}

    def _takes_plain_calls(self) -> bool:
        return False

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        parameters = super().signature.parameters.values()
        return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])

    def _function_of(self, instance: Binding) -> shim.GuestFunction:
        if not hasattr(instance, "function"):
            instance.make(shim.GuestFunction, self.function.__module__)
            label = tuple(instance.described["instance"][1:-1].split(","))
            vars(instance)["locate"] = lambda: (operator.getitem, (self.function, label))
        return instance.function

    def __getitem__(self, arguments: object) -> shim.GuestFunction:
        given = arguments if isinstance(arguments, tuple) else (arguments,)
        label = f"[{','.join(map(_go_name, given))}]"
        for spelling in (label, label.replace("int64", "int")):
            if spelling in self._instances:
                return self._function_of(self._instances[spelling])
        raise TypeError(f"{self.name} has no instance {label}, only {' '.join(self._instances)}")

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        given = self.arrange(args, keywords)

        def misfit(instance: Binding) -> int:
            pairs = zip(instance.parameters, given, strict=True)
            return sum(converter.misfit(value) for converter, value in pairs)

        return self._function_of(min(self._instances.values(), key=misfit))(*args, **keywords)


def _go_name(kind: Any) -> str:
    if isinstance(kind, str):
        return kind
    return {str: "string", object: "any"}.get(kind) or np.dtype(kind).name
