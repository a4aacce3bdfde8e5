"""The routines that NVIDIA's libraries run, against NumPy."""

import numpy as np
import pytest

import ndbridge as nd

if not nd.devices("cuda"):
    pytest.skip("no cuda device", allow_module_level=True)

each_dtype = pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
SHAPES = [(1, 1), (7, 3), (3, 7), (40, 40), (2, 150, 130), (2, 130, 150)]


@pytest.fixture(autouse=True)
def _on_the_card():
    with nd.default_device("cuda"), nd.transfer_guard("raise"):
        yield


def noise(shape, dtype):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_near(got, expected, slack=1000):
    got = nd.asnumpy(got)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert np.abs(got - expected).max() <= slack * np.finfo(got.dtype).eps * np.abs(expected).max()


def assert_orthonormal(columns):
    gram = columns.conj().mT @ columns
    assert_near(gram, np.broadcast_to(np.eye(gram.shape[-1], dtype=gram.dtype), gram.shape))


@each_dtype
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_svd(shape, dtype):
    host, k = noise(shape, dtype), min(shape[-2:])
    a = nd.asarray(host)
    for full in (True, False):
        expected = np.linalg.svd(host, full_matrices=full)
        u, s, vh = (x.numpy() for x in nd.linalg.svd(a, full_matrices=full))
        assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
        assert_near(s, expected.S)
        assert_near(u[..., :k] * s[..., None, :] @ vh[..., :k, :], host)
        assert_orthonormal(u)
        assert_orthonormal(vh.mT)
    assert_near(nd.linalg.svdvals(a), expected.S)
    np.testing.assert_array_equal(a.numpy(), host)


@each_dtype
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(shape, dtype, mode):
    host = noise(shape, dtype)
    expected = np.linalg.qr(host, mode)
    q, r = (x.numpy() for x in nd.linalg.qr(nd.asarray(host), mode=mode))
    assert (q.shape, r.shape) == (expected.Q.shape, expected.R.shape)
    assert not np.tril(r, -1).any()
    assert_near(q @ r, host)
    assert_orthonormal(q)


@each_dtype
@pytest.mark.parametrize("shape", [(1, 1), (9, 9), (2, 130, 130)], ids=str)
def test_eigh_reads_the_lower_triangle(shape, dtype):
    host = noise(shape, dtype)
    lower = np.tril(host, -1)
    host = host - 1j * host.imag * np.eye(shape[-1], dtype=dtype) if dtype[0] == "c" else host
    hermitian = np.tril(host) + lower.conj().mT
    values, vectors = (x.numpy() for x in nd.linalg.eigh(nd.asarray(host)))
    assert_near(values, np.linalg.eigvalsh(host))
    assert_near(nd.linalg.eigvalsh(nd.asarray(host)), values)
    assert_near(vectors * values[..., None, :] @ vectors.conj().mT, hermitian)


def test_bad_input_gets_numpys_errors():
    with nd.transfer_guard("allow"):
        with pytest.raises(np.linalg.LinAlgError, match="did not converge"):
            nd.linalg.svd(nd.full((3, 3), np.nan))
        with pytest.raises(np.linalg.LinAlgError, match="square"):
            nd.linalg.eigh(nd.ones((3, 4)))


def test_numpys_functions_stay_on_the_card():
    host = noise((9, 9), "f8")
    a = nd.asarray(host)
    assert_near(np.linalg.svd(a, False).S, np.linalg.svdvals(host))
    assert_near(np.linalg.svd(a, compute_uv=False), np.linalg.svdvals(host))
    assert_near(np.linalg.eigh(a).eigenvalues, np.linalg.eigvalsh(host))
    assert_near(abs(np.linalg.qr(a).R), abs(np.linalg.qr(host).R))


@each_dtype
@pytest.mark.parametrize("shape", [(100, 100), (2, 200, 200)], ids=str)
def test_factorizations(shape, dtype):
    host = noise(shape, dtype)
    host += 40 * np.eye(shape[-1], dtype=dtype)[::-1]  # which needs every pivot
    a, positive = nd.asarray(host), host @ host.conj().mT
    for b in (noise(shape[-1:], dtype), noise((*shape[:-1], 3), dtype)):
        assert_near(nd.linalg.solve(a, nd.asarray(b)), np.linalg.solve(host, b))
    assert_near(nd.linalg.inv(a), np.linalg.inv(host))
    for got, expected in zip(nd.linalg.slogdet(a), np.linalg.slogdet(host), strict=True):
        assert_near(got, expected)
    assert_near(nd.linalg.cholesky(nd.asarray(positive)), np.linalg.cholesky(positive))


def test_factorizations_that_fail():
    singular = noise((100, 100), "f8")
    singular[:, 50] = 0
    a = nd.asarray(singular)
    assert float(nd.linalg.det(a)) == float(nd.linalg.det(nd.ones((100, 100)))) == 0
    with pytest.raises(np.linalg.LinAlgError, match="ingular"):
        nd.linalg.inv(a)
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        nd.linalg.cholesky(nd.eye(100) - 2 * (nd.arange(100) == 70))
    assert bool(nd.isnan(nd.linalg.solve(nd.full((100, 100), np.nan), nd.ones(100))).all())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_transforms(dtype):
    for shape in [(64,), (3, 45), (5, 34), (4, 6, 10), (40, 3, 7)]:
        host = noise(shape, dtype)
        a = nd.asarray(host)
        for name in ("fftn", "ifftn", "rfftn", "rfft"):
            for norm in ("backward", "ortho"):
                expected = getattr(np.fft, name)(host, norm=norm)
                assert_near(getattr(nd.fft, name)(a, norm=norm), expected, 20)
        assert_near(nd.fft.rfft(a.reshape(-1)[1:]), np.fft.rfft(host.ravel()[1:]), 20)
        np.testing.assert_array_equal(a.numpy(), host)


def test_with_a_broken_nvrtc_memory_still_moves(run_python, tmp_path):
    for version in (12, 13):
        (tmp_path / f"libnvrtc.so.{version}").symlink_to(nd._shim.__file__)
    program = """
        import pytest
        import ndbridge as nd

        a, b = (nd.asarray(values, device="cuda") for values in ([1, 2, 3], [0, 0, 0]))
        for _ in range(100):  # With a compiler, a loop's copies become kernels.
            b[:2] = a[1:]
        assert b.tolist() == [2, 3, 0]
        with pytest.raises(RuntimeError, match="nvrtcVersion is missing"):
            nd.evaluate(nd.exp(a))
    """
    run_python(program, NDBRIDGE_CUDA_PATH=tmp_path, NDBRIDGE_CACHE_DIR="")


def test_without_the_libraries_our_own_kernels_run(run_python, tmp_path):
    for name in ("cublas", "cufft", "cusolver"):
        for version in range(11, 14):  # These come first, and have none of NVIDIA's functions.
            (tmp_path / f"lib{name}.so.{version}").symlink_to(nd._shim.__file__)
    program = """
        from pathlib import Path

        import numpy as np
        import ndbridge as nd

        host = np.random.default_rng(0).normal(size=(200, 200)) + 30 * np.eye(200)
        a = nd.asarray(host, device="cuda")
        for compute in (lambda x: x @ x, np.fft.fft2, np.linalg.inv):
            with nd.transfer_guard("raise"):
                result = compute(a)
            np.testing.assert_allclose(result.numpy(), compute(host), atol=1e-9)
        np.testing.assert_allclose(nd.linalg.svdvals(a).numpy(), np.linalg.svdvals(host))
        loaded = Path("/proc/self/maps").read_text()
        assert not [name for name in ("cublas", "cufft", "cusolver") if f"lib{name}.so" in loaded]
    """
    run_python(program, NDBRIDGE_CUDA_PATH=tmp_path)
