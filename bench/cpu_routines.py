"""Every family of routines on ``cpu``, beside NumPy or SciPy.

For a few rows: ``python -m bench.cpu_routines fft quantile``
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

import ndbridge as nd
import ndbridge.numpy as ndnp

from .harness import OURS, Report, optional
from .operations import Operands, operand
from .peers import NDBRIDGE, NUMPY, to_host

_SIZE, _SIDE, _ALLOWED = 1 << 20, 512, 1.2

# Each row is an expression in the arrays that _matrix and operations.operand make.
_ROWS = """np.fft.fft(c16); np.fft.ifft(c8); np.fft.fft(c16[:65537]); np.fft.rfft(f4)
    np.fft.irfft(c16[:262145]); np.fft.fft2(c8_square); np.fft.rfft2(f8_square)
    np.fft.fft(f8.reshape(-1, 64)); np.fft.fftn(c16.reshape(64, 128, 128)); np.fft.fftshift(f8)
    np.linalg.solve(general, general[0]); np.linalg.solve(general, positive); np.linalg.inv(general)
    np.linalg.cholesky(positive); np.linalg.slogdet(general)[1]; np.linalg.inv(stack)
    np.linalg.det(stack); np.linalg.solve(stack, stack); np.linalg.qr(general)[1]
    np.linalg.eigvalsh(positive); np.linalg.svdvals(general); np.linalg.norm(f8)
    np.linalg.norm(f8_square, axis=1); np.linalg.matrix_power(positive, 3)
    rng.random(n); rng.random(n, np.float32); rng.uniform(1, 2, n); rng.integers(1000, size=n)
    rng.standard_normal(n); rng.standard_normal(n, np.float32); rng.normal(f8, 2)
    rng.exponential(2, n); rng.gamma(0.5, 1, n); rng.gamma(3, 1, n); rng.beta(2, 3, n)
    rng.poisson(3, n); rng.poisson(100, n); rng.binomial(10, 0.3, n); rng.binomial(1000, 0.3, n)
    rng.choice(f8, n); rng.choice(1000, n, p=chances); rng.choice(n, 1000, replace=False)
    rng.permutation(n); rng.permutation(f8_square)
    np.histogram(f4, 256)[0]; np.histogram(f8, ascending[::4096])[0]
    np.histogram(f8, 64, weights=f8b)[0]; np.histogram2d(f8, f8b, 64)[0]
    np.histogramdd(f8_narrow, 8)[0]; np.quantile(f4, 0.3); np.percentile(f8, [5, 50, 95])
    np.quantile(f8_square, 0.3, axis=1); np.median(f8_square, axis=0); np.nanmedian(f8)
    np.partition(f8, 1000)[1000]; f8[np.argpartition(f8, 1000)[1000]]; np.average(f8, weights=f8b)
    at(np.add, i8, f8); at(np.maximum, bins, f8); np.cov(f8_square); np.cov(f8, f8b)
    np.corrcoef(f8.reshape(16, -1)); np.interp(f8, ascending[::1024], f8b[:1024])
    np.interp(ascending, ascending[::1024], f8b[:1024]); np.digitize(f8, ascending[::4096])
    np.convolve(f8, f8b[:5]); np.convolve(f8, f8b[:100], 'same'); np.correlate(f4, f4b[:31])
    np.correlate(f8[:8192], f8b[:8192], 'full')
    special.erf(f8); special.erfc(f4); special.expit(f8); special.logit(f4); special.gammaln(f8)"""


def _matrix(name: str) -> Any:
    random = np.random.default_rng(0)
    if name == "stack":
        return random.standard_normal((10_000, 8, 8)) + 8 * np.eye(8)
    if name == "chances":
        return random.dirichlet(np.ones(1000))
    if name not in ("general", "positive"):
        return operand(name, _SIZE)
    general = random.standard_normal((_SIDE, _SIDE))
    return general if name == "general" else general @ general.T / _SIDE + np.eye(_SIDE)


def _at(xp: Any, ufunc: Any, positions: Any, values: Any) -> Any:
    totals = xp.zeros(_SIZE)
    ufunc.at(totals, positions, values)
    return totals


def _agree(row: str, expected: Any, got: Any) -> None:
    if "rng" in row:  # Draws agree only in law.
        slack = 8 * expected.std() / expected.size**0.5
        right = np.allclose([got.mean(), got.std()], [expected.mean(), expected.std()], 0, slack)
    else:
        right = bool(np.linalg.norm(got - expected) <= 1e-4 * np.linalg.norm(expected))
    assert right and got.shape == expected.shape, f"{row}: wrong result"


def run(report: Report, wanted: Iterable[str] = ("",)) -> None:
    report.section("Routines on cpu, of 1M elements or 512² matrices")
    make, special = functools.cache(_matrix), optional("scipy.special")
    rows = [row.strip() for row in _ROWS.replace("\n", ";").split(";")]
    rows = [
        r for r in rows if any(word in r for word in wanted) and (special or "special" not in r)
    ]
    slower = 0
    with nd.default_device("cpu"):
        scopes = {OURS: Operands(NDBRIDGE, make), NUMPY.name: Operands(NUMPY, make)}
        for scope, xp in zip(scopes.values(), (ndnp, np), strict=True):
            at, rng = functools.partial(_at, xp), xp.random.default_rng(0)
            scope.update(np=xp, rng=rng, at=at, special=special, n=_SIZE)
        for row in rows:
            contenders = {name: scope.contender(row) for name, scope in scopes.items()}
            _agree(row, to_host(contenders[NUMPY.name]()), to_host(contenders[OURS]()))
            seconds = report.compare(row, contenders, rounds=5)
            slower += seconds[OURS] > _ALLOWED * seconds[NUMPY.name]
    report.note(f"{slower} of {len(rows)} take over {_ALLOWED} times as long as in NumPy or SciPy")


if __name__ == "__main__":
    run(Report(), sys.argv[1:] or [""])
