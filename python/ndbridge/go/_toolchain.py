"""Runs Go's tools. What a build adds lies in a scratch folder, which Go sees by overlay."""

from __future__ import annotations

import json
import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ._errors import GoError, NotFoundError
from ._inputs import (
    HEADERS,
    MODULE_DIGEST,
    Inputs,
    Request,
    is_source,
    module_folder,
    nearest,
    workspace_of,
)

_GUEST = "ndbridge/pyext/goload"
_GENERATOR = "cmd/genglue"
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


def _folder_of(source: Path) -> Path:
    return source if source.is_dir() else source.parent


class Build:
    """One build of some packages, as a part of the first one's module if it has one."""

    def __init__(self, request: Request, scratch: Path) -> None:
        self._request, self._paths, self._scratch = request, request.paths, scratch
        for path in self._paths:
            _check_source(path)
        go = shutil.which("go")
        if go is None:
            raise GoError(
                f"building {os.path.basename(request.sources[0])} needs Go: install it from "
                "https://go.dev/dl, or load a library made elsewhere by python -m ndbridge build"
            )
        self._go = os.path.abspath(go)
        if self._paths or request.module:
            self._folder = _folder_of(self._paths[0]) if self._paths else Path(request.module)
        else:
            self._folder = self._empty_module("local")
        self._overlay: dict[str, str] = {}
        self._manifests: list[Path] = []
        self._root, patterns = self._write_module_files()
        self._packages = self._list(patterns)
        self._roots = [next(p for p in self._packages if m in p.get("Match", ())) for m in patterns]
        if len({root["ImportPath"] for root in self._roots}) < len(patterns):
            raise GoError(f"a package is named twice in {request}: load its folder once")

    def _list(self, patterns: list[str]) -> list[Any]:
        try:
            listing = self._run_on_module("list", "-deps", f"-json={_LISTED}", *patterns, _GUEST)
        except GoError as error:
            if self._paths:
                raise
            raise self._not_found(error) from None
        return list(_json_values(listing))

    def _not_found(self, error: GoError) -> NotFoundError:
        reason = str(error).partition("\n")[2]
        return NotFoundError(f"{self._request} is not on disk, and Go cannot import it:\n{reason}")

    def inputs(self) -> Inputs:
        """List what the library depends on, but for downloaded modules, which never change."""
        inputs = Inputs(str(self._root), [], [], [], [])
        singles = {str(path.parent) for path in self._paths if path.is_file()}
        files = {*self._manifests, *(path for path in self._paths if path.is_file())}
        whole = module_folder() / MODULE_DIGEST
        if installed := whole.is_file():
            files.add(whole)
        else:
            inputs.folders.append(str(module_folder() / _GENERATOR))
        for package in self._packages:
            module = package.get("Module")
            if installed and module and module.get("Dir") == str(module_folder()):
                continue
            if module is None or (version := module.get("Replace", module).get("Version")):
                if module and package in self._roots:
                    inputs.versions.append(f"{module['Path']}@{version}")
                continue
            files.add(Path(module["Dir"], "go.mod"))
            if package["Dir"] not in singles:
                inputs.folders.append(package["Dir"])
            elif package.get("CgoFiles"):
                files.update(p for p in Path(package["Dir"]).iterdir() if p.suffix in HEADERS)
            inputs.embeds.extend([package["Dir"], p] for p in package.get("EmbedPatterns", ()))
        inputs.files.extend(str(f) for f in sorted(files) if not f.is_relative_to(self._scratch))
        return inputs

    def compile(self) -> Path:
        mains = [root for root in self._roots if root["Name"] == "main"]
        if len(mains) > 1:
            raise GoError(f"a library has room for one package main, and {self._request} has more")
        folder = Path(mains[0]["Dir"]) if mains else self._folder / _GLUE
        self._add(folder / f"{_GLUE}.go", self._isolated(self._generate_glue))
        bridge = next(p for p in self._packages if p["ImportPath"] == "ndbridge/bridge")
        self._add(Path(bridge["Dir"], f"{_GLUE}_link.go"), _LINK)
        library = self._scratch / "library.so"
        main = mains[0]["ImportPath"] if mains else f"./{_GLUE}"
        flags = ["-buildmode=c-shared", "-trimpath", "-ldflags=-s -w"]
        self._run_on_module("build", *flags, "-o", str(library), main)
        return library

    def _generate_glue(self, flags: list[str]) -> str:
        # Code compiled as for a PIE is what a shared library needs, so Go's cache serves both.
        shared = ["-buildmode=pie", "-trimpath"]
        request = {
            "Dir": str(self._folder),
            "Env": [f"{name}={value}" for name, value in self._environment(self._folder).items()],
            "Flags": flags + shared,
            "Roots": [root["ImportPath"] for root in self._roots],
            "Files": {
                p["ImportPath"]: [
                    os.path.join(p["Dir"], name)
                    for name in (*p.get("GoFiles", ()), *p.get("CgoFiles", ()))
                ]
                for p in self._packages
            },
        }
        # The generator runs here, whatever the library is for. Go caches its executable.
        native = {"GOFLAGS": "-mod=readonly", "GOOS": "", "GOARCH": ""}
        command = ["run", *shared, "-buildvcs=false", f"./{_GENERATOR}"]
        return self._run(*command, folder=module_folder(), given=json.dumps(request), **native)

    def _add(self, path: Path, text: str) -> None:
        if path.exists() and (path in self._paths or path.parent in self._paths):
            raise GoError(f"ndbridge needs the name of {path} for a file of its own: rename it")
        real = self._scratch / f"overlay{len(self._overlay)}"
        real.write_text(text, encoding="utf-8")
        self._overlay[str(path)] = str(real)

    def _empty_module(self, name: str) -> Path:
        folder = self._scratch / name
        folder.mkdir(exist_ok=True)
        (folder / "go.mod").write_text(f"module {name}\n")
        return folder

    def _describe_module(self, manifest: Path) -> Any:
        return json.loads(self._run("mod", "edit", "-json", str(manifest)))

    def _write_module_files(self) -> tuple[Path, list[str]]:
        """Copy go.mod and go.sum, and add ndbridge and the sources' modules to them.

        Return the module's root, and how Go is to be told of each source.
        """
        ours, own = module_folder(), nearest(self._folder, "go.mod")
        root, copy = own.parent if own else self._folder, self._scratch / "go.mod"
        copy.write_bytes(own.read_bytes() if own else b"module local\n")
        if own is None:
            self._add(root / "go.mod", "module local\n")
        names = {root: self._describe_module(own or copy)["Module"]["Path"]}
        replaced, members = self._read_workspace(root)
        edits = [f"-replace={old}={new}" for old, new in replaced.items()]
        patterns = [self._add_source(source, names, edits) for source in self._request.sources]
        if "ndbridge" not in names.values():
            edits += ["-require=ndbridge@v0.0.0", f"-replace=ndbridge={ours}"]
        if edits:
            self._run("mod", "edit", *edits, str(copy))
        sums = [folder / "go.sum" for folder in (*names, ours, *members, self._scratch / "pin")]
        self._manifests += sums
        known = b"\n".join(path.read_bytes() for path in sums if path.is_file())
        (self._scratch / "go.sum").write_bytes(known)
        return root, patterns

    def _add_source(self, source: str, names: dict[Path, str], edits: list[str]) -> str:
        """Make a source's module one of the build's. names has those on disk, by their roots."""
        if not os.path.isabs(source):
            if "@" in source:
                module, version = self._find_version(source)
                # A requirement alone would give way to a later one of ndbridge's.
                edits += [f"-require={module}@{version}", f"-replace={module}={module}@{version}"]
            return source.partition("@")[0]
        folder = _folder_of(Path(source))
        if folder == self._folder:
            return "."
        own = nearest(folder, "go.mod")
        root = own.parent if own else next((r for r in names if r in folder.parents), folder)
        if root not in names:
            name = self._describe_module(own)["Module"]["Path"] if own else f"local{len(names)}"
            if own is None:
                self._add(root / "go.mod", f"module {name}\ngo {self._go_version()}\n")
            names[root] = name
            edits.append(f"-replace={name}={root}")
        return posixpath.normpath(f"{names[root]}/{folder.relative_to(root).as_posix()}")

    def _go_version(self) -> str:
        return str(self._describe_module(module_folder() / "go.mod")["Go"])

    def _find_version(self, source: str) -> tuple[str, str]:
        """Return the module that provides a package, and its exact version."""
        folder = self._empty_module("pin")
        sums = folder / "go.sum"
        if not sums.exists():
            sums.write_bytes((module_folder() / "go.sum").read_bytes())
        try:
            try:  # The module cache may have it, and Go would ask the network even then.
                self._run("get", source, folder=folder, GOPROXY="off", GOFLAGS="-mod=mod")
            except GoError:
                self._run("get", source, folder=folder, GOFLAGS="-mod=mod")
            path = source.partition("@")[0]
            listed = self._run("list", "-json=Module", path, folder=folder, GOFLAGS="-mod=mod")
        except GoError as error:
            raise self._not_found(error) from None
        module = json.loads(listed)["Module"]
        return module["Path"], module["Version"]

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
                module = self._describe_module(member / "go.mod")
                replaced[module["Module"]["Path"]] = str(member)
        return replaced, members

    def _run_on_module(self, command: str, *args: str) -> str:
        return self._isolated(lambda flags: self._run(command, *flags, *args))

    def _isolated(self, run: Callable[[list[str]], str]) -> str:
        """Give a tool the flags by which Go sees our files, and no single file's neighbours."""
        overlay = self._scratch / "overlay.json"
        flags = [f"-overlay={overlay}", f"-modfile={self._scratch / 'go.mod'}", "-mod=mod"]
        for _ in range(_MOST_ATTEMPTS):
            hidden = self._neighbours()
            overlay.write_text(json.dumps({"Replace": dict.fromkeys(hidden, "") | self._overlay}))
            # A neighbour that appears meanwhile may break the build, or else become part of it.
            try:
                output = run([*flags, "-buildvcs=false"])
            except GoError:
                if self._neighbours() <= hidden:
                    raise
            else:
                if self._neighbours() <= hidden:
                    return output
        raise GoError(f"source files keep appearing beside {self._request}: move it elsewhere")

    def _neighbours(self) -> set[str]:
        """List the files that Go would compile along with single ones."""
        beside = (
            other for path in self._paths if path.is_file() for other in path.parent.iterdir()
        )
        others = (path for path in beside if path not in self._paths)
        return {str(path) for path in others if _is_compiled(path) and not path.is_dir()}

    def _environment(self, folder: Path) -> dict[str, str]:
        # Go ignores a go.mod at the top of TMPDIR, which is where a user's file may lie.
        folders = {"TMPDIR": str(self._scratch), "PWD": str(folder)}
        return os.environ | folders | {"CGO_ENABLED": "1", "GO111MODULE": "on", "GOWORK": "off"}

    def _run(self, *args: str, folder: Path | None = None, given: str = "", **settings: str) -> str:
        folder = folder or self._folder
        done = subprocess.run(
            [self._go, *args],
            cwd=folder,
            env=self._environment(folder) | settings,
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != 0:
            message = re.sub(
                r"(?m)^[^\s:][^:\n]*\.go(?=:\d)",
                lambda found: os.path.normpath(self._folder / found[0]),
                done.stderr.strip().removesuffix("exit status 1").strip(),
            )
            raise GoError(f"{self._request} does not compile:\n{message}")
        return done.stdout
