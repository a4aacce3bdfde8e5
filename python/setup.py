"""Compiles the Go core and the C modules. The metadata is in the root's pyproject.toml.

With NDBRIDGE_PORTABLE=1, which make wheel sets, zig compiles them for a manylinux wheel.
"""

import hashlib
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import types
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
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
        libraries=["dl", "m", "pthread"],
    )
    for name, folder in [
        ("ndbridge._shim", "pyext/shim"),
        ("ndbridge.shared._memory", "pyext/sharedmem"),
    ]
]
os.environ.update(CGO_ENABLED="1", GOWORK="off")


def shipping(name):
    """Imports a module of ndbridge.go._shipping, without the packages that need binaries."""
    bare = sys.modules.setdefault("ndbridge_go", types.ModuleType("ndbridge_go"))
    bare.__path__ = [os.path.abspath("python/ndbridge/go")]
    return importlib.import_module(f"ndbridge_go._shipping.{name}")


def use_portable_compiler():
    """Sets aside the builder's flags, which may name its folders or its own processor."""
    os.environ.update(CPPFLAGS="", LDFLAGS="", CGO_CPPFLAGS="", CGO_CFLAGS="-O2", CGO_LDFLAGS="-O2")
    settings = shipping("portable").portable_settings()
    if not settings:
        raise SystemExit("a portable build needs zig: pip install ziglang, or run make wheel")
    # Debian's pyconfig.h includes the real one from /usr/include.
    flags = "-DNDEBUG -fwrapv -Wall -idirafter /usr/include"
    os.environ.update(settings, LDSHARED=f"{settings['CC']} -shared", CFLAGS=flags)


def require_gil():
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise SystemExit(
            "ndbridge does not support free-threaded Python, since it relies on the GIL: "
            "install it in a standard build, such as python{0}.{1} and not python{0}.{1}t".format(
                *sys.version_info
            )
        )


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
    answer = subprocess.run(["go", "version"], capture_output=True, text=True)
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
        if subprocess.run(["go", "build", *flags, "-o", target, "./pyext/core"]).returncode:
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
        module, digest = package / "go" / "_module", hashlib.sha256()
        for source in sorted(go_module_files()):
            (module / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, module / source)
            digest.update(ascii((source.as_posix(), source.read_bytes())).encode())
        (module / "content.sha256").write_text(digest.hexdigest())


class PortableWheel(bdist_wheel):
    """Takes its tag from the binaries, and adds the notices of what is linked into the core."""

    def core_record(self):
        core = self.get_finalized_command("build_ext").get_ext_fullpath(CORE.name)
        return shipping("notices").BuildRecord(Path(core))

    def get_tag(self):
        tags, binaries = shipping("platform_tag"), self.get_finalized_command("build_ext")
        images = [Path(path).read_bytes() for path in binaries.get_outputs()]
        obstacles = self.core_record().raised_baselines()
        obstacles += [f"RUNPATH {path}" for image in images for path in tags.search_paths(image)]
        platform = tags.platform_tag(images, obstacles)
        if obstacles:
            raise SystemExit(f"the wheel is not portable, since it needs {', '.join(obstacles)}")
        return *super().get_tag()[:2], platform

    def write_wheelfile(self, wheelfile_base, *args, **kwargs):
        super().write_wheelfile(wheelfile_base, *args, **kwargs)
        missing = []
        for name, text in self.core_record().notices(Path.cwd(), missing).items():
            path = Path(wheelfile_base, "licenses", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
        if missing:
            raise SystemExit("\n".join(missing))


require_gil()
commands = {"build_ext": BuildBinaries, "build_py": BuildPackage}
if os.environ.get("NDBRIDGE_PORTABLE") == "1":
    use_portable_compiler()
    commands["bdist_wheel"] = PortableWheel
setup(
    ext_modules=[CORE, *C_MODULES],
    cmdclass=commands,
    # Some newer Pythons' headers take None for immortal whatever Py_LIMITED_API says.
    options={"bdist_wheel": {"py_limited_api": f"cp3{sys.version_info.minor}"}},
)
