"""The linalg and fft extensions. The linalg functions on the device are in numpy_calls.py."""

import numpy as np
import pytest
from numpy_calls import CALLS, INPUTS, assert_same

import ndbridge as nd

DECOMPOSITIONS = [
    *((name, {}) for name in ("det", "eigh", "eigvalsh", "inv", "slogdet", "svdvals")),
    *((name, {}) for name in ("cholesky", "eig", "eigvals", "matrix_rank", "pinv", "qr", "svd")),
    ("cholesky", {"upper": True}),
    ("matrix_norm", {"ord": "nuc", "keepdims": True}),
    ("matrix_norm", {"ord": -2}),
    ("matrix_rank", {"rtol": 0.5}),
    ("pinv", {"rtol": 0.5}),
    ("qr", {"mode": "complete"}),
    ("svd", {"full_matrices": False}),
]
TRANSFORMS = [
    *((name, {"n": 6, "axis": 1}) for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")),
    *((name, {"s": (3, 4), "axes": (2, 0)}) for name in ("fftn", "ifftn", "rfftn", "irfftn")),
    ("fft", {"norm": "ortho"}),
]
ON_HOST = [("linalg", *case) for case in DECOMPOSITIONS] + [("fft", *case) for case in TRANSFORMS]
POSITIVE = INPUTS["sq"] @ INPUTS["sq"].mT + np.eye(3)


def test_every_function_is_tested():
    tested = {name for _, name, _ in ON_HOST} | {
        name.split(".")[-1] for name in CALLS if "." in name
    }
    rest = {"LinAlgError", "fftfreq", "rfftfreq"}
    assert {*nd.linalg.__all__, *nd.fft.__all__} - tested == rest


@pytest.mark.parametrize(("module", "name", "options"), ON_HOST)
def test_host_work_keeps_dtype_and_device(module, name, options, cpu, counted):
    single = nd.Device("cpu", fp64=False)
    function = getattr(getattr(nd, module), name)
    for dtype, device in (("f4", single), ("f8", cpu)):
        host = POSITIVE.astype(dtype)
        want = getattr(getattr(np, module), name)(host, **options)
        if name in ("eig", "eigvals"):  # The standard's are complex, whatever their values.
            want = want._make(x + 0j for x in want) if name == "eig" else want + 0j
        a = nd.asarray(host, device=device)
        counted()
        got = function(a, **options)
        moved = counted()
        assert (moved.downloads, moved.uploads) == (0, 0)
        assert_same(got, want, device)
    on_device = module == "fft" or name in ("cholesky", "det", "inv", "slogdet")
    assert ("on the host" in function.__doc__) != on_device
    with nd.transfer_guard("raise"):
        if on_device:
            function(a, **options)
        else:
            with pytest.raises(nd.TransferError, match=f"{module}.{name} "):
                function(a, **options)


@pytest.mark.parametrize("name", ["eig", "eigh", "eigvals", "pinv", "qr", "svd", "svdvals"])
def test_numpy_s_decompositions_keep_its_rules_and_are_flagged(name, device):
    function, host = getattr(np.linalg, name), POSITIVE.astype("f4")
    assert_same(function(nd.asarray(host)), function(host), device)
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError, match=f"linalg.{name} "):
        function(nd.asarray(host))


def test_solve(device):
    a, b = POSITIVE.astype("f4"), np.ones(3, "f4")
    assert_same(nd.linalg.solve(nd.asarray(a), nd.asarray(b)), np.linalg.solve(a, b), device)


def test_integers_and_halves(cpu):
    whole = nd.asarray([[2, 0], [0, 4]], device=nd.Device("cpu", fp64=False))
    assert_same(nd.linalg.inv(whole), np.diag([0.5, 0.25]).astype("f4"), whole.device)
    assert_same(
        nd.linalg.matrix_power(whole, -2), np.diag([0.25, 0.0625]).astype("f4"), whole.device
    )
    assert_same(nd.linalg.det(whole.astype("f2")), np.float16(8), whole.device)
    assert nd.fft.fft(whole).dtype == nd.complex64


def test_tolerance_may_be_an_array(cpu):
    ranks = nd.linalg.matrix_rank(nd.asarray(POSITIVE), rtol=nd.asarray([0.0, 2.0]))
    assert ranks.tolist() == [3, 0]


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("n", [1, 6, 7])
def test_frequencies(name, n, cpu, counted):
    ours, want = getattr(nd.fft, name), getattr(np.fft, name)(n, 0.3)
    got = ours(n, d=0.3)
    assert counted().uploads == 0
    assert_same(got, want, cpu)
    assert_same(ours(n, d=0.3, dtype=nd.float32), want.astype("f4"), cpu)
    single = nd.Device("cpu", fp64=False)
    assert_same(ours(n, d=0.3, device=single), want.astype("f4"), single)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: nd.linalg.inv(a[:, :2] * 0), nd.linalg.LinAlgError, "Singular"),
        (lambda a: nd.linalg.matrix_power(a, 2), nd.linalg.LinAlgError, "square"),
        (lambda a: nd.linalg.trace(a[0]), nd.linalg.LinAlgError, "two or more"),
        (lambda a: nd.linalg.cross(a, a, axis=0), ValueError, "3 elements"),
        (lambda a: nd.linalg.outer(a, a), ValueError, "vectors"),
        (lambda a: nd.linalg.matrix_norm(a, ord=3), ValueError, "order 3"),
        (lambda a: nd.linalg.vector_norm(a, ord="fro"), ValueError, "number"),
        (lambda a: nd.linalg.qr(a, mode="r"), ValueError, "mode"),
        (lambda a: nd.fft.rfft(a * 1j), TypeError, None),
        (lambda a: nd.fft.fftfreq(0), ValueError, "positive"),
        (lambda a: nd.fft.fftfreq(3, dtype=nd.int32), TypeError, "int32"),
    ],
)
def test_bad_arguments(call, error, words, cpu):
    with pytest.raises(error, match=words):
        call(nd.ones((2, 3)))
