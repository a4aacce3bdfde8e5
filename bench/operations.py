"""Every kind of operation on a million elements or more, beside NumPy or CuPy.

For one core's figures on a busy machine, or for a few rows:
``GOMAXPROCS=1 OPENBLAS_NUM_THREADS=1 python -m bench.operations --cpu-time sort @``
"""

from __future__ import annotations

import argparse
import functools
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import ndbridge as nd

from . import harness
from .harness import OURS, Contender, Report
from .peers import NDBRIDGE, NUMPY, Library, gpu_peers, to_host

_UNARY = """abs negative sign sqrt square reciprocal exp expm1 log log2 log10 log1p sin cos tan
    arcsin arccos arctan sinh cosh tanh arcsinh floor rint isnan isfinite"""
_BINARY = "add multiply divide power maximum arctan2 hypot remainder floor_divide copysign less"
_INTEGER = "add multiply minimum floor_divide remainder bitwise_and left_shift equal"

# Each row is an expression in the arrays that operand makes. Masks are inverted, so that
# each is new and ndbridge cannot recall its positions.
_ROWS = [
    *(f"np.{name}({x})" for name in _UNARY.split() for x in ("f4", "f8")),
    *(f"np.{name}({x}, {x}b)" for name in _BINARY.split() for x in ("f4", "f8")),
    *(f"np.{name}({x}, {x}b)" for name in _INTEGER.split() for x in ("u1", "i4", "i8")),
    *(
        form.format(x)
        for form in ("{0} + {0}b", "{0} * {0}b", "{0} / {0}b", "abs({})", "np.exp({})")
        for x in ("c8", "c16")
    ),
    *(
        f"{x}.{name}()"
        for name in ("sum", "max", "argmax", "cumsum")
        for x in ("u1", "i4", "i8", "f4", "f8")
    ),
    *(
        f"np.{name}({x})"
        for name in ("sort", "argsort")
        for x in ("u1", "i2", "i4", "i8", "f4", "f8", "f4.reshape(-1, 8)", "f8_square")
    ),
    *"""f8.astype('f4'); f8.astype('i8'); i8.astype('f8'); u1.astype('f4'); f4.astype('u1')
    f8.mean(); f8.std(); f8.prod(); c16.sum(); mask.sum(); mask.any(); np.median(f8)
    f8_square.sum(0); f8_square.sum(1); f8_square.max(0); f8_square.argmax(0); f8_square.argmax(1)
    f8_square.cumsum(0); f8_narrow.sum(0); f8_narrow.sum(1); f8_narrow.max(1); f8_narrow.cumsum(0)
    f8_narrow.cumsum(1); f8_narrow * f8[:4]; f8_narrow * f8_narrow[:, :1]; f8_narrow[:, :3] + 1
    f8.copy(); f8[::-1].copy(); f4[::2].copy(); u1[::2].copy(); f4[::2] + f4[1::2]
    f4_square.T.copy(); f8_square.T.copy(); u1_square.T.copy(); f8_square + f8_square.T
    f8_narrow.T.copy(); f8_narrow[:, :3].copy(); f8_narrow[:, ::-1].copy(); u1_narrow[:, :3].copy()
    np.concatenate([f8, f8b]); np.stack([f4, f4b], 1); np.roll(f8, 5); np.repeat(f8, 2)
    np.tile(f8, 2); np.where(mask, f8, f8b); np.clip(f8, 0.2, 0.8); np.diff(f8); np.tril(f8_square)
    f4[~mask]; f8[~mask]; np.nonzero(~mask)[0]; f8[i8]; f8_narrow[i8[::4] // 4]
    np.bincount(bins); np.bincount(i8); np.bincount(bins, f8); np.unique(i8); np.unique(bins)
    np.searchsorted(ascending, f8); np.searchsorted(ascending, ascending); np.isin(i8, bins[:500])
    np.sort(ascending); np.sort(bins); np.argsort(bins)
    f4_square @ f4_square; f8_square @ f8_square; f8_square.T @ f8_square.T; c8_square @ c8_square
    c16_square @ c16_square; f8_square @ f8_square[0]; f8_square[0] @ f8_square; f4 @ f4b; f8 @ f8b
    f8_narrow.T @ f8_narrow; f8_narrow @ f8_narrow[:4]; f8_narrow @ f8[:4]
    f8.reshape(-1, 4, 4) @ f8b.reshape(-1, 4, 4); f4.reshape(-1, 32, 32) @ f4b.reshape(-1, 32, 32)
    f8.reshape(-1, 1, 128) @ f8_square[:128, :128]; i8.reshape(-1, 64) @ i8_square[:64, :64]
    """.strip()
    .replace("\n", ";")
    .split(";"),
]
_GPU_ROWS = [
    *(f"np.{name}({x})" for name in ("sort", "argsort") for x in ("i4", "i8", "f4", "f8")),
    *("np.sort(hashes)", "np.argsort(hashes)"),
    *("f4[~mask]", "np.nonzero(~mask)[0]", "np.bincount(bins)", "np.bincount(i8)"),
    *("f4_square @ f4_square", "f8_square @ f8_square"),
]


def operand(name: str, size: int) -> Any:
    """Make a vector named for its dtype (b marks a second), or a matrix of its elements."""
    random = np.random.default_rng(list(name.encode()))
    code, _, form = name.partition("_")
    if form:
        side = min(int(size**0.5), 4096)
        flat = operand(code, size)
        return flat.reshape(-1, 4) if form == "narrow" else flat[: side**2].reshape(side, side)
    if name == "mask":
        return random.random(size) < 0.5
    if name == "bins":
        return random.integers(1000, size=size)
    if name == "hashes":  # unlike i8, they span all 64 bits
        return random.integers(-(2**63), 2**63, size)
    if name == "ascending":
        return np.linspace(0, 1, size)
    dtype = np.dtype(code.removesuffix("b"))
    if dtype.kind in "iu":
        end = 8 if name.endswith("b") else min(size, np.iinfo(dtype).max)
        return random.integers(1, end, size, dtype)
    return (
        (0.01 + 0.98 * random.random(size * (1 + (dtype.kind == "c"))))
        .view(complex if dtype.kind == "c" else float)
        .astype(dtype)
    )


class Operands(dict[str, Any]):
    """A library's copies of the operands, made when a row names them."""

    def __init__(self, library: Library, make: Callable[[str], Any]) -> None:
        super().__init__(np=np, abs=abs)
        self.library, self.make = library, make

    def __missing__(self, name: str) -> Any:
        return self.setdefault(name, self.library.upload(self.make(name)))

    def contender(self, row: str) -> Contender:
        code = compile(row, row, "eval")
        return lambda: self.library.finished(eval(code, {}, self))


def _agree(row: str, expected: Any, result: Any) -> None:
    got = to_host(result)
    rounded = expected.dtype.kind in "fc" and "sort" not in row
    right = np.allclose(got, expected, 1e-3, 1e-6) if rounded else np.array_equal(got, expected)
    assert right, f"{row}: wrong result"


def run(report: Report, wanted: Iterable[str] = ("",)) -> None:
    cupy = gpu_peers().get("CuPy") if nd.get_default_device().is_gpu else None
    peer, rows, size = (cupy, _GPU_ROWS, 1 << 26) if cupy else (NUMPY, _ROWS, 1 << 20)
    report.section(f"Operations on {size >> 20}M elements")
    make = functools.cache(lambda name: operand(name, size))
    ours, theirs = Operands(NDBRIDGE, make), Operands(peer, make)
    slower = []
    chosen = [row.strip() for row in rows if any(word in row for word in wanted)]
    for row in chosen:
        contenders = {OURS: ours.contender(row), peer.name: theirs.contender(row)}
        # NumPy's default argsort is its fastest, but only a stable one has a right answer.
        stable = row[:-1] + ", kind='stable')" if "argsort" in row else row
        _agree(row, to_host(theirs.contender(stable)()), contenders[OURS]())
        seconds = report.compare(row, contenders, rounds=7)
        if seconds[OURS] > 1.1 * seconds[peer.name]:
            slower.append(row)
    report.note(f"{len(slower)} of {len(chosen)} take over 1.1 times as long as in {peer.name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.operations")
    parser.add_argument("words", nargs="*", default=[""], help="run the rows that hold one")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, not wall time")
    options = parser.parse_args()
    if options.cpu_time:
        harness.clock = time.process_time
    run(Report(), options.words)
