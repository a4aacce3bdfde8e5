"""Go's errors as exception classes, matched as errors.Is and errors.As match."""

from __future__ import annotations

import contextlib
import functools
import pickle
from typing import Any, ClassVar

from .._runtime import shim
from ._classes import GoClass
from ._description import Sentinel, Type
from ._errors import GoError
from ._function import Binding

# By enum nd_status in pyext/crossing/crossing.h.
_REFUSALS = {2: MemoryError, 3: OverflowError, 5: TypeError, 6: ValueError}


class _Matched(GoError, metaclass=GoClass):
    """An error that is some sentinels, and has parts of some types."""

    _classes: ClassVar[tuple[Any, ...]] = ()
    _go_parts: dict[int, Any]

    def __init__(self, /, *args: Any, **fields: Any) -> None:
        self._go_parts = {}
        cls: Any = type(self)
        if fields:
            part = self._go_error = cls._library.object_class(cls._number)(**fields)
            self._go_parts[cls._number], args = part, args or (part.Error(),)
        super().__init__(*args)

    def _python_state(self) -> dict[str, Any]:
        """Add the values of the fields, since the Go error stays behind."""
        state = super()._python_state()
        for part in self._go_parts.values():
            for field in getattr(part, "_type", {}).get("fields", ()):
                with contextlib.suppress(TypeError, GoError):
                    pickle.dumps(value := getattr(part, field["name"]))
                    state.setdefault(field["name"], value)
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        if "_classes" not in vars(type(self)):  # a subclass of the user's
            return super().__reduce__()
        places = [cls._locate for cls in self._classes]
        return _rebuild_error_v1, (places, self.args), self._python_state()


def _rebuild_error_v1(places: list[tuple[Any, Any]], args: tuple[Any, ...]) -> Any:
    """Unpickle an error. Its name and module are part of the pickle's format."""
    return _combine(tuple(find(*where) for find, where in places))(*args)


@functools.cache
def _combine(classes: tuple[Any, ...]) -> Any:
    if len(classes) < 2:
        return classes[0] if classes else GoError
    namespace = {"_classes": classes, "__module__": classes[0].__module__}
    return GoClass(classes[0].__name__, classes, namespace)


def _make_class(name: str, namespace: dict[str, Any]) -> Any:
    cls: Any = GoClass(name, (_Matched,), namespace)
    cls._classes = (cls,)
    return cls


def make_sentinel_class(library: Any, described: Sentinel, locate: tuple[Any, ...]) -> Any:
    get = Binding(library, described["get"]).make(shim.GuestFunction)
    doc = described.get("doc", "An error of Go's.")
    return _make_class(described["name"], {"__doc__": doc, "_sentinel": get, "_locate": locate})


class _Member:
    """A field or method of the part of an error that has some type."""

    def __init__(self, number: int, name: str, doc: str) -> None:
        self._number, self._name, self.__doc__ = number, name, doc

    def __get__(self, error: _Matched | None, owner: type) -> Any:
        if error is None:
            return self
        part = error._go_parts.get(self._number)
        if not hasattr(part, "_type"):
            raise AttributeError(f"this {owner.__name__} holds no Go error, and so no {self._name}")
        return getattr(part, self._name)


def make_error_class(library: Any, number: int, locate: tuple[Any, ...]) -> Any:
    described: Type = library.types[number]
    namespace: dict[str, Any] = {
        "__doc__": described.get("doc", f"The Go type {described['go']}."),
        "_library": library,
        "_number": number,
        "_locate": locate,
    }
    members: list[Any] = [*described.get("fields", ()), *described.get("methods", ())]
    for member in members:
        namespace[member["name"]] = _Member(number, member["name"], member.get("doc", ""))
    return _make_class(described["name"], namespace)


def make_exception(library: Any, sent: tuple[str, Any, tuple[int, ...], dict[int, Any]]) -> Any:
    """Take what encoder.putError in pyext/goload writes."""
    message, held, sentinels, parts = sent
    classes = (*(library.sentinels[n] for n in sentinels), *map(library.class_of, parts))
    error = _combine(classes)(message)
    for number, part in parts.items():
        if type(part) in (int, float, complex, str):
            error.value, parts[number] = part, library.value_class(number)(part)
    error._go_error, error._go_parts = held, parts
    return error


def make_failure(status: int, reply: Any, arguments: tuple[Any, ...]) -> BaseException:
    if isinstance(reply, list):
        reply, *results = reply
        reply._go_results = results[0] if results else None
    if not isinstance(reply, BaseException):
        return _REFUSALS.get(status, GoError)(reply or "there is no memory for the results")
    if getattr(reply, "_go_parts", None):
        vars(reply).setdefault("_go_lent", arguments)  # which its fields may point into
    return reply
