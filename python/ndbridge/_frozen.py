"""Keeps importable the private modules that pickles name.

A function or a class pickles by its module and name, and those of a release must always load.
"""

import functools
import importlib
import sys
from types import ModuleType

_CHAPTERS = "creation data_types dlpack elementwise manipulation products searching statistics"
#: Each module that a release's pickles name, and those that hold its contents.
_MOVED = {
    **{f"_{old}": ["_api"] for old in ["convert", *_CHAPTERS.split()]},
    **{f"_{old}": [f"_array.{old}"] for old in ("flags", "methods", "operators", "transfer")},
    **{f"_{old}": [f"_io.{old}"] for old in ("files", "pickle")},
    **{f"_{old}": [f"_runtime.{old}"] for old in ("device", "guard")},
    "_indexing": ["_api", "_array.indexing"],
}


def _find(old: str, name: str) -> object:
    for home in _MOVED[old]:
        found = getattr(importlib.import_module(f"ndbridge.{home}"), name, None)
        if callable(found):
            return found
    raise AttributeError(f"module 'ndbridge.{old}' has no attribute {name!r}")


def install() -> None:
    for old in _MOVED:
        module = sys.modules[f"ndbridge.{old}"] = ModuleType(f"ndbridge.{old}")
        vars(module)["__getattr__"] = functools.partial(_find, old)
