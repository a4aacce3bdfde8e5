"""The protocols that Array answers through the layers above it."""

import importlib
import sys
from types import ModuleType
from typing import Any


class Hooks:
    """The package's root gives itself, and for each function the module to load on first use."""

    namespace: ModuleType
    modules: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("modules", ()):
            raise AttributeError(name)
        found = vars(self)[name] = getattr(importlib.import_module(self.modules[name]), name)
        return found


hooks = Hooks()


class CorrectingXarray:
    """Wraps ``__array_namespace__``, which xarray looks up just before it picks an adapter.

    xarray has no entry point for arrays, and may be imported after ndbridge.
    """

    def __init__(self, method: Any) -> None:
        self._method = method

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if sys.modules.get("xarray"):
            hooks.correct_xarray()
        return self._method.__get__(instance, owner)
