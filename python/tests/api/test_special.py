"""The special functions, which SciPy's ufuncs reach by dispatch."""

import numpy as np
import pytest
from matching import held_by
from ulp_bounds import ULP_BOUNDS

import ndbridge as nd

special = pytest.importorskip("scipy.special")
NAMES = sorted(ULP_BOUNDS.keys() - {*dir(np)})


@pytest.mark.parametrize("name", NAMES)
def test_like_scipy(name, device):
    rng, function = np.random.default_rng(0), getattr(special, name)
    values = np.r_[rng.normal(0, 2, 500), rng.random(500), 0, 1, -3, np.inf, -np.inf, np.nan]
    for dtype in held_by(device, [np.dtype("f4"), np.dtype("f8")]):
        host = values.astype(dtype)
        a = nd.asarray(host)[::-1]
        with nd.transfer_guard("raise"):
            got = function(a)
            assert function(a[:0]).shape == (0,)
        slack = 2 * ULP_BOUNDS[name][0] * np.finfo(dtype).eps  # SciPy has its own error.
        assert got.dtype == dtype
        want = function(host[::-1].astype("f8"))
        np.testing.assert_allclose(got.numpy(), want, slack, slack * (name == "gammaln"))


@pytest.mark.parametrize("dtype", ["?", "i1", "i8", "f2", "c8"])
def test_dtypes_are_scipy_s(dtype, cpu):
    host = np.ones(3, dtype)
    got, want = special.erf(nd.asarray(host)), special.erf(host)
    assert got.dtype == want.dtype
    np.testing.assert_allclose(got.numpy(), want, 1e-6)
