"""One of NPBench's programs: its sources, its inputs, and NumPy's results."""

from __future__ import annotations

import importlib.util
import json
import pickle
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np


def _load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [] if result is None else [result]


@dataclass
class Reference:
    """A program's inputs, and what NumPy makes of them."""

    scalars: dict[str, Any]
    arrays: dict[str, Any]
    results: list[Any]
    #: The last values of the arrays that the program writes.
    written: dict[str, Any]


class Program:
    """A program at one preset. Its reference lies in a folder, which processes share."""

    def __init__(self, checkout: Path, name: str, preset: str, store: Path) -> None:
        self.name = name
        self._info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self._sources = checkout / "npbench" / "benchmarks" / self._info["relative_path"]
        self._parameters = self._info["parameters"][preset]
        self._folder = store / preset / name

    def _module(self, suffix: str) -> ModuleType:
        path = self._sources / f"{self._info['module_name']}{suffix}.py"
        if not path.exists():
            raise LookupError(f"NPBench has no {path.name}")
        return _load(path)

    def port(self, library: str, np: ModuleType | None = None) -> Callable[..., Any]:
        """Return the function written for a library, with ``np`` rebound if that is given."""
        module = self._module("_" + library)
        if np is not None:
            vars(module)["np"] = np
        function: Callable[..., Any] = getattr(module, self._info["func_name"])
        return function

    def arguments(self, inputs: dict[str, Any]) -> list[Any]:
        return [inputs[name] for name in self._info["input_args"]]

    def _inputs(self) -> dict[str, Any]:
        inputs = dict(self._parameters)
        if setup := self._info.get("init"):
            initialize = getattr(self._module(""), setup["func_name"])
            made = initialize(*(inputs[name] for name in setup["input_args"]))
            names = setup["output_args"]
            inputs.update(zip(names, made if len(names) > 1 else [made], strict=True))
        return inputs

    def store_reference(self) -> None:
        if (self._folder / "reference.pickle").exists():
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        inputs = self._inputs()
        arrays = {name: inputs.pop(name) for name in self._info["array_args"]}
        for name, array in arrays.items():
            np.save(self._folder / f"{name}.npy", array)
        results = as_list(self.port("numpy")(*self.arguments(inputs | arrays)))
        before = self._stored_arrays()
        written = {name: a for name, a in arrays.items() if not np.array_equal(a, before[name])}
        scalars = {name: inputs[name] for name in self._info["input_args"] if name in inputs}
        draft = self._folder / "reference.draft"
        draft.write_bytes(pickle.dumps((scalars, results, written)))
        draft.replace(self._folder / "reference.pickle")

    def _stored_arrays(self) -> dict[str, Any]:
        return {name: np.load(self._folder / f"{name}.npy") for name in self._info["array_args"]}

    def reference(self) -> Reference:
        scalars, results, written = pickle.loads((self._folder / "reference.pickle").read_bytes())
        return Reference(scalars, self._stored_arrays(), results, written)

    def chaotic_arguments(self) -> set[str]:
        """Name the arguments, other than NPBench's outputs, whose last values nobody can match.

        A program is chaotic if NumPy differs from itself once the inputs move by their last bit.
        """
        reference = self.reference()
        nudged = {
            name: np.nextafter(array, np.inf) if array.dtype.kind == "f" else array
            for name, array in reference.arrays.items()
        }
        self.port("numpy")(*self.arguments(reference.scalars | nudged))
        scratch = reference.written.keys() - self._info["output_args"]
        stable = all(self.matches(nudged[name], reference.written[name]) for name in scratch)
        return set() if stable else scratch

    def discard_reference(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def matches(self, found: Any, expected: Any) -> bool:
        """Apply NPBench's tolerances: for each element, or else for the norm."""
        found, expected = np.asarray(found), np.asarray(expected)
        if found.shape != expected.shape:
            return False
        rtol, atol = self._info.get("rtol", 1e-5), self._info.get("atol", 1e-8)
        if np.array_equal(found, expected) or np.allclose(found, expected, rtol, atol, True):
            return True
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        return bool(error < self._info.get("norm_error", 1e-5))
