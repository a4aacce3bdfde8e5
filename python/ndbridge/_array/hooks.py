"""The protocols that Array answers through the layers above it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any


class Hooks:
    """The package's root fills these in: at once, or by naming the module to load on first use."""

    namespace: ModuleType
    reduce: Callable[[Any, int], tuple[Any, ...]]
    modules: dict[str, str]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("modules", ()):
            raise AttributeError(name)
        found = vars(self)[name] = getattr(importlib.import_module(self.modules[name]), name)
        return found


hooks = Hooks()
