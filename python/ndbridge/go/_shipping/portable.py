"""Builds for older systems than this one, with zig's C compiler and its stubs of each glibc."""

from __future__ import annotations

import importlib.util
import os
import re
import shlex
from pathlib import Path

GLIBC = 28  # as NumPy's own wheels need
_COMPILER_SETTINGS = ("CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS")
_NEWER_PROCESSOR = re.compile(
    r"-m(arch|cpu)=(?!(x86[-_]64|armv8-a|power8|rv64gc|baseline|generic)$).*"
    r"|-m(avx|fma|bmi|f16c|sse[34]|ssse3|popcnt|lzcnt|movbe|aes|pclmul|sha|adx|amx|gfni|vaes).*"
)


def processor_flags() -> list[str]:
    """List the environment's C flags that ask for more than every machine has.

    The binary keeps no record of them.
    """
    words = " ".join(os.environ.get(name, "") for name in _COMPILER_SETTINGS).split()
    return [word for word in words if _NEWER_PROCESSOR.fullmatch(word.strip("'\""))]


def portable_settings() -> dict[str, str]:
    """Return the environment for such a build, or nothing if ziglang is not installed."""
    package = importlib.util.find_spec("ziglang")
    if not (package and package.origin):
        return {}
    zig = str(Path(package.origin).with_name("zig"))
    target = f"--target={os.uname().machine.replace('ppc', 'powerpc')}-linux-gnu.2.{GLIBC}"
    return {
        "CC": shlex.join([zig, "cc", target]),
        "CXX": shlex.join([zig, "c++", target]),
        # A function that only a newer glibc has would otherwise link, with no version to betray it.
        "CGO_LDFLAGS": f"{os.environ.get('CGO_LDFLAGS', '-O2')} -Wl,-z,defs",
    }
