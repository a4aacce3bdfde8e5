"""Keeps importable the private modules that pickles name.

A function or a class pickles by its module and name, and those of a release must always load.
"""

import functools
import importlib
import sys
from types import ModuleType

#: Each module that a release's pickles name, and those that hold its contents.
_MOVED = {
    "_convert": ["_api"],
    "_creation": ["_api"],
    "_data_types": ["_api", "_api.data_types"],
    "_device": ["_runtime.device"],
    "_dlpack": ["_api"],
    "_elementwise": ["_api"],
    "_files": ["_io.files"],
    "_flags": ["_array.flags"],
    "_guard": ["_runtime.guard"],
    "_indexing": ["_api", "_array.indexing"],
    "_manipulation": ["_api"],
    "_methods": ["_array.methods"],
    "_operators": ["_array.operators"],
    "_pickle": ["_io.pickle"],
    "_products": ["_api"],
    "_searching": ["_api.searching"],
    "_statistics": ["_api"],
    "_transfer": ["_array.transfer"],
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
