"""What the tests of nd.go share. Libraries come from the cache, so each is built once."""

import os
import shutil
from pathlib import Path

import pytest

import ndbridge as nd

SAMPLE = Path(__file__).parents[1] / "testdata" / "sample"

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
