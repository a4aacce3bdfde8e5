"""A Go function. The shim makes ordinary calls by itself, and brings the others here."""

from __future__ import annotations

import inspect
import keyword
from types import ModuleType
from typing import Any

from .._array import Array, baseclass
from .._runtime import shim
from .._runtime.core import runtime
from ._slots import Slot


def _python_names(names: list[str]) -> list[str]:
    chosen: list[str] = []
    for position, name in enumerate(names, 1):
        name = name if name.isidentifier() else f"_{position}"
        while keyword.iskeyword(name) or name in chosen:
            name += "_"
        chosen.append(name)
    return chosen


class Function(shim.GuestFunction):
    def __init__(
        self, module: ModuleType, guest: object, number: int, described: dict[str, Any]
    ) -> None:
        self.__name__ = self.__qualname__ = described["name"]
        self.__module__ = module.__name__
        self.__doc__ = f"{described['signature']}\n\n{described['doc']}".rstrip()
        self._module, self._heading = module, " ".join(described["signature"].split())
        self._refusal = described["refusal"]
        if self._refusal:
            self.__doc__ += f"\n\nPython cannot call it: {self._refusal}."
            return
        self._slots = [Slot.read(slot) for slot in described["parameters"] or ()]
        results = [Slot.read(slot) for slot in described["results"] or ()]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        named = zip(_python_names(described["names"]), self._slots, strict=True)
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(name, kind, annotation=slot.go_type) for name, slot in named],
            return_annotation=", ".join(slot.go_type for slot in results) or None,
        )
        packed = b"".join(slot.packed() for slot in self._slots + results)
        super().__init__(guest, number, len(self._slots), packed)

    def __repr__(self) -> str:
        return f"<Go {self._heading}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._module, self.__name__)

    def __get__(self, instance: object, owner: object = None) -> Function:
        """Make help() list it among the functions."""
        return self

    def _adapt(self, args: tuple[Any, ...], keywords: dict[str, Any] | None) -> Any:
        if self._refusal:
            raise TypeError(f"Python cannot call {self.__name__}: {self._refusal}")
        names = list(self.__signature__.parameters)
        if keywords or len(args) != len(names):
            try:
                args = self.__signature__.bind(*args, **keywords or {}).args
            except TypeError as error:
                raise TypeError(f"{self.__name__}: {error}") from None
        values = {
            name: slot.convert(value, f"{self.__name__}: argument {name}")
            for name, slot, value in zip(names, self._slots, args, strict=True)
        }
        arrays = {name: value for name, value in values.items() if isinstance(value, Array)}
        originals = {name: a for name, a in arrays.items() if not a.flags.writeable}
        for name, original in originals.items():
            values[name] = baseclass.copy(original, "K")
            # A write to another argument may show in this one, and is no fault.
            if len(originals) < len(arrays):
                originals[name] = baseclass.copy(original, "K")
        result = self._call_adapted(*values.values())
        for name, original in originals.items():
            if not runtime.same_bits(original, values[name]):
                raise ValueError(
                    f"{self.__name__} changed argument {name}, which is read-only. "
                    "The array itself is intact: pass a writeable copy"
                )
        return result
