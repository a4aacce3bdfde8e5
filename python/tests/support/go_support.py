"""What the tests of nd.go share. Libraries come from the cache, so each is built once."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import ndbridge as nd

SAMPLE = Path(__file__).parents[1] / "testdata" / "sample"
ZOO = SAMPLE.with_name("zoo")
GONUM = [
    f"gonum.org/v1/gonum/{name}@v0.17.0"
    for name in ("stat", "mat", "floats", "spatial/kdtree", "optimize")
]
STANDARD = [
    *("regexp", "math/big", "image", "image/png", "compress/gzip", "net/url", "encoding/json"),
    *("bufio", "strings", "sort", "slices", "time", "container/list", "sync"),
]

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="no Go: see https://go.dev/dl")


def load_bench_calls():
    """Returns the benchmark's functions, which can come prebuilt, or None if there is no way to."""
    if prebuilt := os.environ.get("NDBRIDGE_BENCH_LIBRARY"):
        return nd.go.load(prebuilt)
    if shutil.which("go"):
        return nd.go.load(Path(__file__).parents[3] / "bench" / "_go_calls")
    return None


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def read_tree(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def load_public_packages():
    """Returns a namespace of modules. They share a library, since building one is costly."""
    return SimpleNamespace(**{m.__name__: m for m in nd.go.load(GONUM + STANDARD)})
