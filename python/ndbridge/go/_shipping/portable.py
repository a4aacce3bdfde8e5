"""Builds for older systems than this one, with zig's C compiler and its stubs of each glibc."""

from __future__ import annotations

import importlib.util
import os
import shlex
from pathlib import Path

GLIBC = 28  # as NumPy's own wheels need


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
