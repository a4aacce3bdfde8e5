"""Waits for a module that somebody else may import."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(name: str, action: Callable[[], None]) -> None:
    """Call action once the module has been imported, which may be now or never."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _Finder(name, action))


class _Finder:
    """Finds one module as the other finders do, and gives it a _Loader."""

    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name = name
        self._action = action

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                loader: Any = _Loader(spec.loader, self._finish)
                spec.loader = loader
                return spec
        return None

    def _finish(self) -> None:
        # Another thread may be walking the list, and would skip a finder if it shrank.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        self._action()


class _Loader:
    """Stands in for a loader until its module runs."""

    def __init__(self, loader: Any, finish: Callable[[], None]) -> None:
        self._loader = loader
        self._finish = finish

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._finish()
