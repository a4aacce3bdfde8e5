"""The device's factorizations, against LAPACK.

From Python the cpu device uses LAPACK itself, so here it is made to take Go's way too.
"""

import doctest

import numpy as np
import pytest

import ndbridge as nd
from ndbridge.linalg import _on_device

DTYPES = ["f4", "f8", "c8", "c16"]


def matrices(shape, dtype, seed=0):
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def in_go(name, *arrays, **options):
    return _on_device(name, *map(nd.asarray, arrays), **options)


@pytest.fixture(params=DTYPES)
def dtype(request, device):
    if np.finfo(request.param).bits == 64 and not device.fp64:
        pytest.skip("the device has no float64")
    return request.param


def assert_close(got, want, roundings):
    want = np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    error = np.linalg.norm(got.numpy() - want)
    assert error <= roundings * np.finfo(want.dtype).eps * np.linalg.norm(want)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 5, 5), (2, 70, 70)])
def test_against_lapack(dtype, shape):
    a, n = matrices(shape, dtype), shape[-1]
    condition = 4 * np.linalg.cond(a).max()
    assert_close(in_go("inv", a), np.linalg.inv(a), condition)
    assert_close(
        _on_device("inv", nd.asarray(a).mT[..., ::-1]), np.linalg.inv(a.mT[..., ::-1]), condition
    )
    for other in ((n,), (n, 3), (4, 1, 1, n, 2)):
        b = matrices(other, dtype, 1)
        assert_close(in_go("solve", a, b), np.linalg.solve(a, b), condition)
    a = a / np.sqrt(n).astype(dtype)
    assert_close(in_go("det", a), np.linalg.det(a), condition)
    for got, want in zip(in_go("slogdet", a), np.linalg.slogdet(a), strict=True):
        assert_close(got, want, 4 * condition)
    positive = a @ a.mT.conj() + np.eye(n, dtype=dtype)
    for upper, half in ((False, np.tril), (True, np.triu)):
        want = np.linalg.cholesky(positive, upper=upper)
        assert_close(in_go("cholesky", half(positive), upper=upper), want, 8)


def test_singular_empty_and_nan(device):
    singular = np.float32([np.eye(3), [[1, 2, 4], [2, 4, 8], [0, 1, 1]]])
    for name, *others in (("inv",), ("solve", np.ones(3, "f4")), ("cholesky",)):
        with pytest.raises(np.linalg.LinAlgError, match=name):
            in_go(name, singular, *others)
    assert in_go("det", singular).tolist() == [1, 0]
    assert [x.tolist() for x in in_go("slogdet", singular)] == [[1, 0], [0, -np.inf]]
    assert in_go("det", np.empty((2, 0, 0), "f4")).tolist() == [1, 1]
    assert in_go("inv", np.empty((0, 3, 3), "f4")).shape == (0, 3, 3)
    assert in_go("solve", singular[0], np.empty((3, 0), "f4")).shape == (3, 0)
    assert nd.isnan(in_go("inv", np.full((2, 2), np.nan, "f4"))).all()
    assert in_go("inv", np.diag([2, 4])).tolist() == [[0.5, 0], [0, 0.25]]


def test_a_determinant_does_not_overflow_on_the_way(device):
    assert float(in_go("det", np.diag(np.float32([1e30, 1e30, 1e-30, 1e-30])))) == pytest.approx(
        1, 1e-4
    )


@pytest.mark.parametrize(
    ("name", "shapes"),
    [("inv", [(3,)]), ("det", [(2, 3)]), ("cholesky", [()]), ("solve", [(2, 2), (3,)])],
)
def test_bad_shapes_raise_as_in_numpy(cpu, name, shapes):
    with pytest.raises(ValueError) as expected:
        getattr(np.linalg, name)(*map(np.ones, shapes))
    with pytest.raises(expected.type):
        in_go(name, *map(np.ones, shapes))


def test_solving_stays_on_the_device(opencl, counted):
    a, b = nd.eye(40, dtype="f4") * 2, nd.ones(40, "f4")
    with nd.transfer_guard("raise"):
        x = np.linalg.solve(a, b)
    assert counted().bytes_downloaded == 1  # whether it is singular
    assert (x == 0.5).all()


def test_the_docstrings_examples(device):
    failures, tries = doctest.testmod(nd.linalg, extraglobs={"nd": nd})
    assert tries and not failures
