"""A cast that discards imaginary parts warns wherever NumPy's does."""

import warnings

import numpy as np
import pytest

import ndbridge as nd

STATEMENTS = """
    r = z.astype('f4'); r = z.astype('i4', 'F'); r = z.astype(bool); r = z.astype('c8')
    r = z[0].astype('f4'); r = z[:0].astype('f4'); r = xp.astype(z, 'f4'); r = np.astype(z, 'u1')
    r = xp.asarray(z, 'f4'); r = xp.asarray(h, 'f4'); r = xp.asarray(h[0], 'f4')
    r = xp.asarray(h, bool); r = np.asarray(z, 'f4'); r = np.array(z, 'f4', like=z)
    r[...] = z; r[0] = z[0]; r[[1, 0]] = z; r[r > 0] = z; r[:] = h; r[0] = h[0]; r[:] = list(z)
    r.flat = z; r.flat[0] = z[0]; r.flat[:1] = z; r.fill(z[0]); r.real = z; r[0] = 1j
    r = xp.full(2, z[0], 'f4'); r = xp.full_like(r, z); r = z.sum(dtype='f4')
    r = xp.prod(z, dtype='f4'); r = z.cumsum(dtype='f4'); r = z.mean(dtype='f4'); r = z.var()
    r = np.nansum(z, dtype='f4'); r = np.trace(z[None], dtype='f4'); r = abs(z); r = z.any()
    np.copyto(r, z, 'unsafe'); np.copyto(r, z, 'unsafe', r > 0); np.put(r, [0, 1], z)
    np.add(z, z, out=r, casting='unsafe'); r = np.negative(z, dtype='f4', casting='unsafe')
    r = np.concatenate([z], dtype='f4', casting='unsafe'); np.fill_diagonal(r[None], z[0])
    r = xp.asarray(float(z[0]), 'f4'); r = xp.asarray(int(z[0])); float(z[0, ...])
    r = xp.linspace(0, 2 + 1j, 3, dtype='f4'); r = np.where(z, r, r); r = z.round(1)
"""


def run(xp, statement):
    h = np.array([1 + 2j, 3 - 1j], "c8")
    names = {"xp": xp, "np": np, "h": h, "z": xp.asarray(h), "r": xp.ones(2, "f4")}
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            exec(statement, names)
        except TypeError:
            return TypeError
    return {warning.category for warning in caught}, names["r"].tolist()


@pytest.mark.parametrize(
    "statement", [x.strip() for line in STATEMENTS.strip().splitlines() for x in line.split(";")]
)
def test_like_numpy(cpu, statement):
    assert run(nd, statement) == run(np, statement)


def test_the_warning_points_at_the_caller_and_can_stop_the_write(device):
    a, z = nd.zeros(1, "f4"), nd.asarray([1 + 1j], "c8")
    with pytest.warns(np.exceptions.ComplexWarning) as caught:
        z.astype("f4")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"), pytest.raises(np.exceptions.ComplexWarning):
        a[...] = z
    assert a.tolist() == [0]
