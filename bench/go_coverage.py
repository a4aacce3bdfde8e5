"""How many functions and methods of nine public Go packages Python can call.

The list comes from ``go doc``, so that one which the binding dropped would count against it.
"""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import ndbridge as nd

from .harness import Report

_PACKAGES = [
    *(
        f"gonum.org/v1/gonum/{name}"
        for name in ("stat", "mat", "floats", "spatial/kdtree", "optimize")
    ),
    *("regexp", "math/big", "image/png", "compress/gzip"),
]
_DECLARATION = re.compile(r"(?m)^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)")


def _go(*args: str) -> str:
    """Run in this repository's module, whose go.mod chooses gonum's version."""
    return subprocess.check_output(["go", *args], cwd=Path(__file__).parent, text=True)


def _can_supply(types: list[Any], number: int) -> bool:
    """Say whether Python can come by a value other than nil, with these packages alone."""
    described = types[number]
    if described["kind"] == "channel":
        return False
    if described["kind"] != "interface" or "source" in described or described["id"] == "error":
        return True
    concrete = [n for n in described.get("implementers", ()) if types[n]["kind"] != "interface"]
    return bool(concrete) or not described.get("methods")


def _obstacle(module: Any, owner: str, name: str) -> str:
    """Return why something cannot be called, or nothing."""
    holder = getattr(module, owner, None) if owner else module
    if isinstance(holder, type) and issubclass(holder, nd.go.GoError):
        library, number = module._library, holder._number  # its instances have these methods
        has_objects = library.types[number].get("has_objects")
        holder = library.object_class(number) if has_objects else library.value_class(number)
    binding = getattr(getattr(holder, name, None), "_binding", None)
    if binding is None:
        return "it is missing"
    if binding.refusal:
        return str(binding.refusal)
    types = module._library.types
    numbers = binding.described.get("parameters", ())
    lacking = [types[n]["go"] for n in numbers if not _can_supply(types, n)]
    return f"bound, but these packages give only None for a {lacking[0]}" if lacking else ""


def run(report: Report) -> None:
    report.section("Callable functions and methods of Go packages")
    if not shutil.which("go"):
        report.note("skipped: install Go")
        return
    version = _go("list", "-m", "-f={{.Version}}", "gonum.org/v1/gonum").strip()
    modules = nd.go.load([f"{path}@{version}" if "." in path else path for path in _PACKAGES])
    report.note(f"gonum {version}, {_go('env', 'GOVERSION').strip()}")
    declared, obstacles = 0, []
    for path, module in zip(_PACKAGES, modules, strict=True):
        members = _DECLARATION.findall(_go("doc", "-all", path))
        found = [
            f"{'.'.join(filter(None, (module.__name__, *member)))}: {obstacle}"
            for member in members
            if (obstacle := _obstacle(module, *member))
        ]
        report.note(f"{path:<36}{len(members) - len(found):>5} of {len(members)}")
        declared, obstacles = declared + len(members), obstacles + found
    usable = declared - len(obstacles)
    report.note(f"{'all':<36}{usable:>5} of {declared} ({usable / declared:.1%}). The rest:")
    for line in obstacles:
        report.note(f"  {line}")
