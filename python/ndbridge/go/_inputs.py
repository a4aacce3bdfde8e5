"""What a library is built from, and its digest, which takes no Go tool."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._shim import GUEST_ABI

HEADERS = (".h", ".hh", ".hpp", ".hxx")
_FORTRAN = (".f", ".F", ".for", ".f90")
_SOURCES = (".go", ".c", ".cc", ".cpp", ".cxx", ".s", ".S", ".sx", ".syso", *_FORTRAN, *HEADERS)
_SETTINGS = ("CC", "CXX", "GOAMD64", "GOARCH", "GOARM64", "GOEXPERIMENT", "GOFLAGS", "GOOS")
# A wheel's copy of the module never changes, so python/setup.py leaves its digest in this file.
MODULE_DIGEST = "content.sha256"
_OUR_FOLDERS = ("bridge/", "cmd/", "internal/", "npy/", "opencl/", "pyext/")
_OUR_PARTS = ("go.mod", "go.sum", MODULE_DIGEST, *_OUR_FOLDERS)
# Neither a flag nor a relative path, and none of the words that Go takes for many packages.
_IMPORT_PATH = r"\w[\w.~+-]*(/\w[\w.~+-]*)*(@[\w<>][\w.+=/-]*)?"
_PATTERNS = ("all", "cmd", "main", "std", "tool", "work")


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


class Request(NamedTuple):
    """The packages for one library."""

    sources: tuple[str, ...]  # absolute paths and import paths
    module: str = ""  # the folder of the module in which import paths alone are resolved

    @classmethod
    def of(cls, names: Iterable[str | os.PathLike[str]]) -> Request:
        sources = tuple(map(_resolve, names))
        if not sources:
            raise ValueError("there is no package to load")
        # The standard library and a given version are the same everywhere.
        open_ended = any("." in s.split("/")[0] and "@" not in s for s in sources)
        own = nearest(Path.cwd(), "go.mod")
        if own is None or any(map(os.path.isabs, sources)):
            return cls(sources)
        name = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', own.read_text(errors="replace"))
        within = name and any(f"{source}/".startswith(f"{name[1]}/") for source in sources)
        return cls(sources, str(own.parent) if open_ended or within else "")

    @property
    def paths(self) -> list[Path]:
        return [Path(source) for source in self.sources if os.path.isabs(source)]

    def __str__(self) -> str:
        return ", ".join(self.sources)


def _resolve(name: str | os.PathLike[str]) -> str:
    """Take a name for an import path if it is text that looks like one, and is not on disk."""
    if (
        isinstance(name, str)
        and not os.path.lexists(name)
        and re.fullmatch(_IMPORT_PATH, name, re.ASCII)
        and "..." not in name
        and name.partition("@")[0] not in _PATTERNS
        and not (name.endswith((".go", ".so")) and "." not in name.rpartition("/")[0])
    ):
        return name
    return str(Path(name).resolve(strict=True))


class Digests(NamedTuple):
    library: str
    # Of the user's part alone, which another machine or another ndbridge arrives at too.
    sources: str


class Inputs(NamedTuple):
    root: str  # of the module
    folders: list[str]  # of packages
    files: list[str]  # which need not exist
    embeds: list[list[str]]  # a folder and a go:embed pattern
    versions: list[str]  # of the modules that import paths led to

    def _paths(self) -> Iterator[str]:
        yield from self.files
        for folder in filter(os.path.isdir, self.folders):
            yield from (os.path.join(folder, n) for n in os.listdir(folder) if is_source(n))
        for folder, pattern in self.embeds:
            import glob

            start = os.path.join(glob.escape(folder), pattern.removeprefix("all:"))
            for match in glob.glob(start, include_hidden=True):
                yield match
                for parent, _, names in os.walk(match):
                    yield from (os.path.join(parent, name) for name in names)

    def digests(self, request: Request) -> Digests:
        """Name the content, wherever its module lies."""
        import hashlib  # here, to keep the load of a prebuilt library short

        def label(path: object) -> str:
            return f"{path}/".removeprefix(f"{self.root}/")

        folders = [path if path.is_dir() else path.parent for path in request.paths]
        manifests = [(nearest(folder, "go.mod"), workspace_of(folder)) for folder in folders]
        places = [label(place) for place in (*request.sources, *itertools.chain(*manifests))]
        sources = hashlib.sha256(ascii((places, self.versions)).encode())
        settings = [item for item in os.environ.items() if _shapes_a_build(item[0])]
        rest = hashlib.sha256(ascii((GUEST_ABI, sorted(settings))).encode())
        ours = tuple(os.path.join(module_folder(), part) for part in _OUR_PARTS)
        for path in sorted(set(self._paths()), key=label):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    content = file.read()
                total = rest if path.startswith(ours) else sources
                total.update(ascii((label(path), len(content))).encode())
                total.update(content)
        rest.update(sources.digest())
        return Digests(rest.hexdigest(), sources.hexdigest())


def _shapes_a_build(setting: str) -> bool:
    return setting in _SETTINGS or setting.startswith("CGO_")
