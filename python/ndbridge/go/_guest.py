"""A library that is running: its types, their classes and converters, and its modules."""

from __future__ import annotations

import functools
import itertools
import json
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Generic, TypeVar

from .._runtime import device as _device, shim
from . import _classes, _description, _exceptions, _objects
from ._converters import Converter, converter_for
from ._converters.scalars import make_datetime
from ._errors import GoError
from ._module import Module, make_module

_Value = TypeVar("_Value")


class _Table(dict[int, _Value], Generic[_Value]):
    """Something for each type, made on first use. Of two threads, the first to finish wins."""

    def __init__(self, make: Callable[[int], _Value]) -> None:
        self._make = make

    def __missing__(self, number: int) -> _Value:
        return self.setdefault(number, self._make(number))


class Guest:
    """Its subclass says how other processes find it."""

    def __init__(self, file: int, import_names: Sequence[str] = ()) -> None:
        self._converters = _Table(functools.partial(converter_for, self))
        self._object_classes = _Table(self._make_object_class)
        self._value_classes = _Table(functools.partial(_classes.make_value_class, self))
        self._classes = _Table(self._make_class)
        self._registries: dict[str, ModuleType] = {}
        self.sentinels: dict[int, type[GoError]] = {}
        _device.locate_cuda_libraries()  # Go code may ask for a cuda device by itself.
        self.guest, text = shim.open_guest(
            file,
            os.fsencode(_device.cache_folder()),
            self._object_classes,
            _Table(self._make_maker),
            _exceptions.make_failure,
        )
        if not text.startswith(b"{"):
            raise ImportError(text.decode(errors="replace"))
        said = json.loads(text)
        self.description: _description.Description = (
            said if "packages" in said else _description.from_abi1(said)
        )
        self.types, packages = self.description["types"], self.description["packages"]
        self.numbers = {described["id"]: number for number, described in enumerate(self.types)}
        names = import_names or [package["name"] for package in packages]
        self.import_names = {p["path"]: n for p, n in zip(packages, import_names, strict=False)}
        self.modules: list[Module] = [
            make_module(self, package, name, position)
            for position, (package, name) in enumerate(zip(packages, names, strict=True))
        ]

    def __copy__(self) -> Guest:
        return self

    def __deepcopy__(self, memo: object) -> Guest:
        return self

    def converter(self, number: int) -> Converter:
        return self._converters[number]

    def number_of(self, type_id: str) -> int:
        if type_id not in self.numbers:
            raise GoError(f"the pickle holds a {type_id}, which its library no longer has")
        return self.numbers[type_id]

    def object_class(self, number: int) -> type[_objects.Object]:
        return self._object_classes[number]

    def value_class(self, number: int) -> type:
        return self._value_classes[number]

    def class_of(self, number: int) -> type:
        """Return the class that users see. For an error type, that is an exception."""
        return self._classes[number]

    def _make_object_class(self, number: int) -> type[_objects.Object]:
        cls = _classes.make_object_class(self, number)
        self.enrol(cls, self.types[number].get("package", ""))
        return cls

    def _make_class(self, number: int) -> type:
        described = self.types[number]
        if described["id"] == "error":
            return GoError
        if described.get("is_error"):
            locate = _classes._find_class_v1, (self, described["id"])
            cls: type = _exceptions.make_error_class(self, number, locate)
        elif described.get("has_objects"):
            return self.object_class(number)
        else:
            cls = self.value_class(number)
        self.enrol(cls, described.get("package", ""))
        return cls

    def enrol(self, cls: type, package: str) -> None:
        """Give a class a module in which it is found, or cloudpickle would send its insides."""
        if package in self.import_names:
            cls.__module__ = self.import_names[package]
            return
        if package not in self._registries:
            stem = f"go:{package.rpartition('/')[2]}"
            names = itertools.chain([stem], (f"{stem}#{n}" for n in itertools.count(2)))
            registry = ModuleType(next(name for name in names if name not in sys.modules))
            self._registries[package] = sys.modules[registry.__name__] = registry
        cls.__module__ = self._registries[package].__name__
        if issubclass(cls, GoError) or cls.__name__ not in vars(self._registries[package]):
            setattr(self._registries[package], cls.__name__, cls)

    def _make_maker(self, number: int) -> Callable[[Any], Any]:
        """Return what makes a result from the data that Go sends for it."""
        described = self.types[number]
        if described["id"] == "error":
            return functools.partial(_exceptions.make_exception, self)
        if described["kind"] == "time":
            return make_datetime
        if described["kind"] == "iterator":
            yields = [self.types[n]["id"] for n in described["yields"]]
            operations = _classes.Operations(self, described)
            return functools.partial(_objects.GoIterator, operations, yields)
        return self.class_of(number)
