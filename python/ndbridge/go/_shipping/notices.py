"""What Go recorded of a library's build, and the licence notices of the modules in it."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._errors import GoError

_NOTICE = re.compile(r"(?i)(?<![a-z])(licen[cs]es?|copying|copyright|notices?|patents)(?![a-z])")
_UNSAFE = re.compile(r"[^\w./@+~-]|\.(?=\.)", re.ASCII)
_TEXT = ("", ".md", ".rst", ".txt")
# The instruction sets that every machine of an architecture has.
_BASELINES = {"GOAMD64": "v1", "GOARM64": "v8.0", "GOPPC64": "power8", "GORISCV64": "rva20u64"}


def _run_go(*args: str) -> str:
    if not (go := shutil.which("go")):
        raise GoError("making a wheel needs Go: install it from https://go.dev/dl")
    with tempfile.TemporaryDirectory(prefix="ndbridge-notices-") as outside_any_module:
        done = subprocess.run(
            [os.path.abspath(go), *args],
            cwd=outside_any_module,
            env=os.environ | {"GO111MODULE": "on", "GOWORK": "off", "GOFLAGS": ""},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if done.returncode != 0:
        raise GoError(f"go {args[0]} failed:\n{done.stderr or done.stdout}".strip())
    return done.stdout


def _read_notices(folder: Path, whole_tree: bool) -> dict[str, bytes]:
    """A downloaded module's may lie at any depth. A local one may hold anything else too."""
    found = {}
    for path in sorted(folder.rglob("*") if whole_tree else folder.glob("*")):
        name = path.relative_to(folder).as_posix()
        is_text = path.suffix.lower() in _TEXT or _NOTICE.match(path.name.split(".")[0].lower())
        is_code = path.suffix in (".go", ".py", ".sh") or "testdata" in name
        if _NOTICE.search(name) and is_text and not is_code and path.is_file():
            found[name] = path.read_bytes()
    return found


class BuildRecord:
    def __init__(self, library: Path) -> None:
        self._record: Any = json.loads(_run_go("version", "-m", "-json", str(library.absolute())))

    def raised_baselines(self) -> list[str]:
        """List the settings by which it needs a newer processor than a wheel's tag can say."""
        settings = {s["Key"]: s.get("Value") for s in self._record["Settings"]}
        return [f"{k}={settings[k]}" for k, v in _BASELINES.items() if settings.get(k, v) != v]

    def notices(self, root: Path | None, remarks: list[str]) -> dict[str, bytes]:
        """Return the files for a wheel's licenses folder, and add to remarks what has none."""
        files: dict[str, bytes] = {}
        for module, found in self._by_module(root).items():
            files |= {_UNSAFE.sub("_", f"{module}/{name}"): text for name, text in found.items()}
            if not found and ("@" in module or module == "go"):
                remarks.append(f"{module} is linked in, and no licence of it was found")
        return files

    def _by_module(self, root: Path | None) -> dict[str, dict[str, bytes]]:
        """Return the files of each module, the standard library's too. root is the main one's."""
        found = {"go": _read_notices(Path(_run_go("env", "GOROOT").strip()), False)}
        if root:
            found[self._record["Main"]["Path"]] = _read_notices(root, False)
        downloaded = []
        for module in self._record.get("Deps", ()):
            source = module.get("Replace", module)
            if source["Path"].startswith((".", "/")):
                found[module["Path"]] = _read_notices((root or Path()) / source["Path"], False)
            else:
                downloaded.append(f"{source['Path']}@{source['Version']}")
        return found | {name: _read_notices(at, True) for name, at in _locate(downloaded)}


def _locate(modules: list[str]) -> Iterable[tuple[str, Path]]:
    listing = _run_go("mod", "download", "-json", *modules) if modules else ""
    for text in re.findall(r"(?ms)^\{.*?^\}", listing):
        module = json.loads(text)
        yield f"{module['Path']}@{module['Version']}", Path(module["Dir"])
