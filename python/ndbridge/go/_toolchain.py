"""Runs Go's tools. What a build adds lies in a scratch folder, which Go sees by overlay."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._runtime.core import runtime
from ._errors import GoError
from ._inputs import HEADERS, Inputs, is_source, module_folder, nearest, workspace_of

_GUEST = "ndbridge/pyext/goload"
_GLUE = "ndbridge_glue"
_LINK = f'package bridge\n\nimport _ "{_GUEST}/link"\n'
_MOST_ATTEMPTS = 8
_LISTED = "Dir,ImportPath,Name,Module,DepOnly,Match,GoFiles,CgoFiles,EmbedPatterns"


def _is_compiled(path: Path) -> bool:
    """Say whether Go would take a file into its folder's package, or that package's tests."""
    return path.suffix == ".go" or (is_source(path.name) and path.suffix not in HEADERS)


def _check_source(source: Path) -> None:
    if not (source.is_dir() or (source.is_file() and source.suffix == ".go")):
        raise GoError(f"{source} is not a Go package's folder or a .go file")
    # Paths go to Go and back as JSON, which would turn such a one into another.
    if re.search("[\\ud800-\\udfff]", str(source)):
        raise GoError(f"Go cannot build {str(source)!a}: the path is not UTF-8")


def _json_values(text: str) -> Iterator[Any]:
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:]


class Build:
    """One build of a package, as a part of its own module if it has one."""

    def __init__(self, source: Path, scratch: Path) -> None:
        _check_source(source)
        go = shutil.which("go")
        if go is None:
            raise GoError(
                f"building {source.name} needs Go: install it from https://go.dev/dl, "
                "or load a library made elsewhere by python -m ndbridge build"
            )
        self._go, self._source, self._scratch = os.path.abspath(go), source, scratch
        self._folder = source if source.is_dir() else source.parent
        self._overlay: dict[str, str] = {}
        self._manifests: list[Path] = []
        self._root = self._write_module_files()
        listing = self._run_on_module("list", "-deps", f"-json={_LISTED}", ".", _GUEST)
        self._packages = list(_json_values(listing))

    def inputs(self) -> Inputs:
        """List what the library depends on, but for downloaded modules, which never change."""
        inputs = Inputs(str(self._root), [], [], [])
        files = {*self._manifests, *([self._source] if self._source.is_file() else [])}
        for package in self._packages:
            module = package.get("Module")
            if module is None or module.get("Replace", module).get("Version"):
                continue
            files.add(Path(module["Dir"], "go.mod"))
            if not (self._source.is_file() and package["Dir"] == str(self._folder)):
                inputs.folders.append(package["Dir"])
            elif package.get("CgoFiles"):
                files.update(path for path in self._folder.iterdir() if path.suffix in HEADERS)
            inputs.embeds.extend([package["Dir"], p] for p in package.get("EmbedPatterns", ()))
        inputs.files.extend(sorted(map(str, files)))
        return inputs

    def compile(self) -> Path:
        package = next(p for p in self._packages if "." in p.get("Match", ()))
        names = [*package.get("GoFiles", ()), *package.get("CgoFiles", ())]
        try:
            paths = [os.fsencode(self._folder / name) for name in names]
            glue = runtime.write_glue(package["ImportPath"], paths)
        except RuntimeError as error:
            raise GoError(f"{self._source} does not compile:\n{error}") from None
        main = "." if package["Name"] == "main" else f"./{_GLUE}"
        self._add(self._folder / main / f"{_GLUE}.go", glue)
        bridge = next(p for p in self._packages if p["ImportPath"] == "ndbridge/bridge")
        self._add(Path(bridge["Dir"], f"{_GLUE}_link.go"), _LINK)
        library = self._scratch / "library.so"
        flags = ["-buildmode=c-shared", "-trimpath", "-ldflags=-s -w"]
        self._run_on_module("build", *flags, "-o", str(library), main)
        return library

    def _add(self, path: Path, text: str) -> None:
        if path.exists() and (path == self._source or path.parent == self._source):
            raise GoError(f"ndbridge needs the name of {path} for a file of its own: rename it")
        real = self._scratch / f"overlay{len(self._overlay)}"
        real.write_text(text, encoding="utf-8")
        self._overlay[str(path)] = str(real)

    def _write_module_files(self) -> Path:
        """Copy go.mod and go.sum, add ndbridge to them, and return the module's root."""
        ours, own = module_folder(), nearest(self._folder, "go.mod")
        root, copy = own.parent if own else self._folder, self._scratch / "go.mod"
        copy.write_bytes(own.read_bytes() if own else b"module local\n")
        if own is None:
            self._add(root / "go.mod", "module local\n")
        described = json.loads(self._run("mod", "edit", "-json", str(own or copy)))
        replaced, members = self._read_workspace(root)
        edits = [f"-replace={old}={new}" for old, new in replaced.items()]
        if described["Module"]["Path"] != "ndbridge":
            edits += ["-require=ndbridge@v0.0.0", f"-replace=ndbridge={ours}"]
        if edits:
            self._run("mod", "edit", *edits, str(copy))
        sums = [folder / "go.sum" for folder in (root, ours, *members)]
        self._manifests += sums
        known = b"\n".join(path.read_bytes() for path in sums if path.is_file())
        (self._scratch / "go.sum").write_bytes(known)
        return root

    def _read_workspace(self, root: Path) -> tuple[dict[str, str], list[Path]]:
        """Return a go.work as replacements, since Go takes no other go.mod in a workspace."""
        work = workspace_of(self._folder)
        if work is None:
            return {}, []
        self._manifests.append(work)
        described = json.loads(self._run("work", "edit", "-json", str(work)))
        members = [(work.parent / use["DiskPath"]).resolve() for use in described.get("Use") or ()]
        if root not in members:
            return {}, []

        def spell(module: dict[str, str]) -> str:
            return module["Path"] + (f"@{module['Version']}" if "Version" in module else "")

        replaced = {
            spell(r["Old"]): spell(r["New"])
            if "Version" in r["New"]
            else str(work.parent / r["New"]["Path"])
            for r in described.get("Replace") or ()
        }
        for member in members:
            if member != root:
                module = json.loads(self._run("mod", "edit", "-json", str(member / "go.mod")))
                replaced[module["Module"]["Path"]] = str(member)
        return replaced, members

    def _run_on_module(self, command: str, *args: str) -> str:
        overlay = self._scratch / "overlay.json"
        flags = [f"-overlay={overlay}", f"-modfile={self._scratch / 'go.mod'}", "-mod=mod"]
        for _ in range(_MOST_ATTEMPTS):
            hidden = self._neighbours()
            overlay.write_text(json.dumps({"Replace": dict.fromkeys(hidden, "") | self._overlay}))
            # A neighbour that appears meanwhile may break the build, or else become part of it.
            try:
                output = self._run(command, *flags, "-buildvcs=false", *args)
            except GoError:
                if self._neighbours() <= hidden:
                    raise
            else:
                if self._neighbours() <= hidden:
                    return output
        raise GoError(f"source files keep appearing beside {self._source}: move it elsewhere")

    def _neighbours(self) -> set[str]:
        """List the files that Go would compile along with a single one."""
        if self._source.is_dir():
            return set()
        others = (path for path in self._folder.iterdir() if path != self._source)
        return {str(path) for path in others if _is_compiled(path) and not path.is_dir()}

    def _run(self, *args: str) -> str:
        # Go ignores a go.mod at the top of TMPDIR, which is where a user's file may lie.
        folders = {"TMPDIR": str(self._scratch), "PWD": str(self._folder)}
        done = subprocess.run(
            [self._go, *args],
            cwd=self._folder,
            env=os.environ | folders | {"CGO_ENABLED": "1", "GO111MODULE": "on", "GOWORK": "off"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != 0:
            message = re.sub(
                r"(?m)^[^\s:][^:\n]*\.go(?=:\d)",
                lambda found: os.path.normpath(self._folder / found[0]),
                done.stderr.strip(),
            )
            raise GoError(f"{self._source} does not compile:\n{message}")
        return done.stdout
