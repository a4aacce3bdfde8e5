"""What a library is built from, and its digest, which takes no Go tool."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._shim import GUEST_ABI

HEADERS = (".h", ".hh", ".hpp", ".hxx")
_FORTRAN = (".f", ".F", ".for", ".f90")
_SOURCES = (".go", ".c", ".cc", ".cpp", ".cxx", ".s", ".S", ".sx", ".syso", *_FORTRAN, *HEADERS)
_SETTINGS = ("CC", "CXX", "GOAMD64", "GOARCH", "GOARM64", "GOEXPERIMENT", "GOFLAGS", "GOOS")


def module_folder() -> Path:
    """Return the source of Go module ndbridge: the wheel's copy, or else the checkout."""
    here = Path(__file__).resolve().parent
    return here / "_module" if (here / "_module").is_dir() else here.parents[2]


def is_source(name: str) -> bool:
    return name.endswith(_SOURCES) and not name.endswith("_test.go") and name[0] not in "._"


def nearest(folder: Path, name: str) -> Path | None:
    return next((p / name for p in (folder, *folder.parents) if (p / name).is_file()), None)


def workspace_of(folder: Path) -> Path | None:
    chosen = os.environ.get("GOWORK", "")
    if chosen in ("", "auto"):
        return nearest(folder, "go.work")
    return None if chosen == "off" else Path(chosen)


class Inputs(NamedTuple):
    root: str  # of the module
    folders: list[str]  # of packages
    files: list[str]  # which need not exist
    embeds: list[list[str]]  # a folder and a go:embed pattern

    def _paths(self) -> Iterator[str]:
        yield from self.files
        for folder in filter(os.path.isdir, self.folders):
            yield from (os.path.join(folder, n) for n in os.listdir(folder) if is_source(n))
        for folder, pattern in self.embeds:
            start = os.path.join(glob.escape(folder), pattern.removeprefix("all:"))
            for match in glob.glob(start, include_hidden=True):
                yield match
                for parent, _, names in os.walk(match):
                    yield from (os.path.join(parent, name) for name in names)

    def digest(self, source: Path) -> str:
        """Name the content, wherever its module lies."""

        def label(path: object) -> str:
            return f"{path}/".removeprefix(f"{self.root}/")

        folder = source if source.is_dir() else source.parent
        places = map(label, (source, nearest(folder, "go.mod"), workspace_of(folder)))
        settings = [item for item in os.environ.items() if _shapes_a_build(item[0])]
        total = hashlib.sha256(ascii((GUEST_ABI, *places, sorted(settings))).encode())
        for path in sorted(set(self._paths()), key=label):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    content = file.read()
                total.update(ascii((label(path), len(content))).encode())
                total.update(content)
        return total.hexdigest()


def _shapes_a_build(setting: str) -> bool:
    return setting in _SETTINGS or setting.startswith("CGO_")
