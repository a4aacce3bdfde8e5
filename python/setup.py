"""Compiles the Go core and the C modules. The metadata is in the root's pyproject.toml."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

# Builds begun here and at the root are one build.
os.chdir(Path(__file__).resolve().parent.parent)

CORE = Extension("ndbridge.libndbridge", sources=[])
C_MODULES = [
    Extension(
        name,
        sources=sorted(map(str, Path(folder).glob("*.c"))),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=["-std=gnu11", "-O2", "-fvisibility=hidden", "-fno-plt"],
        extra_link_args=["-s"],
        libraries=["dl", "pthread"],
    )
    for name, folder in [
        ("ndbridge._shim", "pyext/shim"),
        ("ndbridge.shared._memory", "pyext/sharedmem"),
    ]
]
GO_SETTINGS = os.environ | {"CGO_ENABLED": "1", "GOWORK": "off"}


def go_release(text):
    """Returns the (major, minor) of a text such as "go 1.26.0" or "go1.26rc1", or ()."""
    found = re.search(r"go ?(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def require_go():
    needed = go_release(Path("go.mod").read_text())
    remedy = "ndbridge needs Go {}.{} or newer".format(*needed)
    if not shutil.which("go"):
        raise SystemExit(f"{remedy}: install it from https://go.dev/dl and put it on PATH")
    # Within the module, an older Go answers for the newer one if it can download that.
    answer = subprocess.run(["go", "version"], env=GO_SETTINGS, capture_output=True, text=True)
    if go_release(answer.stdout) < needed:
        found = (answer.stdout or answer.stderr).strip().rpartition("\n")[2]
        raise SystemExit(f"{remedy} (found: {found}): install it from https://go.dev/dl")


def require_c():
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    if not shutil.which(compiler):
        raise SystemExit(
            f"ndbridge needs a C compiler, and {compiler} is missing: "
            "install one (apt install build-essential), or name yours in CC"
        )
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise SystemExit("ndbridge needs Python's headers: install them (apt install python3-dev)")


class BuildBinaries(build_ext):
    def run(self):
        require_go()
        require_c()
        self.force = True  # File times say nothing of headers or flags.
        super().run()

    def get_ext_filename(self, fullname):
        # The shim opens the core by this name. Python never imports it.
        if fullname.endswith("libndbridge"):
            return os.path.join(*fullname.split(".")) + ".so"
        return super().get_ext_filename(fullname)

    def build_extension(self, ext):
        if ext.name != CORE.name:
            super().build_extension(ext)
            return
        target = Path(self.get_ext_fullpath(ext.name))
        flags = ["-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w"]
        if subprocess.run(
            ["go", "build", *flags, "-o", target, "./pyext/core"], env=GO_SETTINGS
        ).returncode:
            raise SystemExit("ndbridge's Go core did not compile: see Go's messages above")
        target.with_suffix(".h").unlink(missing_ok=True)


def go_module_files():
    """Yields what a user's Go package needs of this module in order to compile."""
    yield from (Path("go.mod"), Path("go.sum"))
    for package in ("bridge", "cmd/genglue", "internal", "npy", "opencl", "pyext"):
        for path in Path(package).rglob("*"):
            unneeded = any(
                part in ("core", "sharedmem", "shim", "testdata")
                or part.endswith(("test", "_test.go"))
                or part[0] == "."
                for part in path.parts
            )
            if path.is_file() and not unneeded:
                yield path


class BuildPackage(build_py):
    """Adds the Go module's source, which ndbridge.go compiles users' packages against."""

    def run(self):
        package = Path(self.build_lib, "ndbridge")
        shutil.rmtree(package, ignore_errors=True)  # Or the wheel would keep files since deleted.
        super().run()
        for source in go_module_files():
            target = package / "go" / "_module" / source
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


setup(
    ext_modules=[CORE, *C_MODULES],
    cmdclass={"build_ext": BuildBinaries, "build_py": BuildPackage},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
