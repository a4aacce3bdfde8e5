"""NumPy's everyday methods, against NumPy, for every dtype and several layouts."""

import numpy as np
import pytest
from matching import DTYPES, assert_close, assert_like_numpy, assert_same, small_values

import ndbridge as nd

pytestmark = pytest.mark.usefixtures("cpu")

VIEWS = ["x", "x.T", "x[::-1, 1:, ::2]"]
AXES = ["", "0", "-1", "axis=1, keepdims=True", "keepdims=True", "3"]
SEVERAL_AXES = ["(0, 2)", "(-1, 0), keepdims=True", "()", "(0, 0)", "1.0"]


def check_everywhere(call, check=assert_same, dtypes=DTYPES):
    for dtype in dtypes:
        x = small_values((3, 4, 5), dtype)
        for view in VIEWS:
            assert_like_numpy(call.replace("X", view), check, x=x)


@pytest.mark.parametrize("name", ["sum", "mean", "var", "std", "min", "max", "all", "any"])
def test_reductions(name):
    for arguments in AXES + SEVERAL_AXES:
        check_everywhere(f"X.{name}({arguments})", assert_close)


@pytest.mark.parametrize("name", ["argmin", "argmax"])
def test_positions_of_extremes(name):
    for arguments in AXES:
        check_everywhere(f"X.{name}({arguments})")


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax", "sum", "cumsum", "argsort"])
def test_nan(name):
    for dtype in ("float16", "float64", "complex64"):
        x = np.array([[1, np.nan, -np.inf, np.nan], [2, 0, 5, 5]], dtype)
        stable = ", kind='stable'" if name == "argsort" else ""
        assert_like_numpy(f"x.{name}(1{stable}), x.{name}(0{stable})", assert_close, x=x)


@pytest.mark.parametrize(
    "call",
    [
        "X.prod(0)",
        "X.prod((0, 1), 'complex128', keepdims=True)",
        "X.sum(0, 'int8')",
        "X.sum(0, bool)",
        "X.sum(dtype='complex64')",
        "X.sum(0, out=xp.zeros(X.shape[1:], dtype='complex128'))",
        # NumPy 2.0 gets this wrong for a reversed view.
        "(X.copy() if xp is np else X).max(0, out=xp.zeros(X.shape[1:], dtype='complex128'))",
        "X.sum(0, out=xp.zeros(7))",
        "X.mean(1, 'complex128')",
        "X.var(1, ddof=1)",
        "X.real.std(1, 'float32', ddof=1)",
        "X.cumsum()",
        "X.cumsum(1, 'complex64')",
        "X.cumprod(-1)",
        "X.dot(X[0].T)",
        "X.dot(X.swapaxes(1, 2))",
        "X[0, 0].dot(X[0, 0])",
        "X.dot(2)",
        "X.dot(X[0, :1])",
        "(X * 1.2345).round(2)",
        "(X.real * 17).round(-1)",
    ],
)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_arithmetic(call):
    check_everywhere(call, assert_close)


@pytest.mark.parametrize(
    "call",
    [
        "X.clip(1, 2)",
        "X.clip(max=1.5)",
        "X.clip(2, 1)",
        "X.clip(X[0])",
        "X.clip(1, 2, out=X)",
        "X.ravel(), X.ravel('F'), X.ravel('K'), X.ravel('A')",
        "X.flatten(), X.flatten('F'), X.flatten('K')",
        "X.reshape(-1, 3), X.reshape((3, -1), order='F'), X.reshape(3, -1, order='A')",
        "X.reshape(7, -1)",
        "X.reshape(-1, -1)",
        "X[:1].squeeze(), X[:1, :1].squeeze(1)",
        "X.squeeze(0)",
        "X.transpose(), X.transpose(1, 2, 0), X.transpose([2, 0, 1]), X.transpose(None)",
        "X.transpose(0, 1)",
        "X.swapaxes(0, -1), X.mT",
        "X.diagonal(), X.diagonal(1, 2, 0), X.diagonal(-9)",
        "X.take([5, -1, 0]), X.take([[1], [0]], 1), X.take(1, axis=2), X.take(3)",
        "X.take([9, -9], 1, mode='wrap'), X.take([9, -9], 1, mode='clip')",
        "X.take([99])",
        "X.repeat(2), X.repeat(0, 1), X[:3].repeat([2, 0, 1], 0), X.repeat([2], -1)",
        "X.repeat(-1)",
        "X.repeat([1, 2], 0)",
        "X.nonzero()",
        "X.argsort(kind='stable'), X.argsort(0, 'stable'), X.argsort(None, stable=True)",
        "X.sort(1) or x",
        "X.fill(1) or x",
        "X.fill(X[0, 0, 1]) or x",
        "X.conj(), X.conjugate(), X.real, X.imag",
        "setattr(X, 'real', 1) or x",
        "setattr(X, 'imag', 1) or x",
        "X.flat[7], X.flat[-1], X.flat[2:20:3], X.flat[[4, 1]], X.flat.copy()",
        "X.flat == 1, X.flat != X.flat",
        "X.flat[99]",
        "X.round(1.5)",
        "X.flat.__setitem__(7, 1) or x",
        "X.flat.__setitem__(slice(1, 8), [1, 0, 0]) or x",
        "setattr(X, 'flat', [0, 1]) or x",
        "tuple(X) + tuple(X[0, 0]) + tuple(X[0].flat)",
    ],
)
def test_exact_methods(call):
    check_everywhere(call)


@pytest.mark.parametrize(
    "view",
    [
        "x.ravel()",
        "x.T.ravel()",
        "x.T.ravel('K')",
        "x[:, ::2].ravel()",
        "x.flatten()",
        "x.T.reshape(-1)",
        "x[:, ::2].reshape(-1)",
        "x.squeeze()",
        "x.real",
        "x.imag",
        "x.conj()",
        "x.round()",
        "x.clip(0, 9)",
        "x.flat[:]",
        "x.diagonal()",
        "next(iter(x))",
        "next(iter(x[0]))",
    ],
)
def test_what_is_a_view_in_numpy_is_one_here(view):
    assert_like_numpy(f"({view}, x.fill(5))[0]", x=small_values((3, 4), "complex64"))


@pytest.mark.parametrize("spec", ["", ".2f", ">8", "e", "d", "#x"])
@pytest.mark.parametrize("host", [np.float32(1.25), np.int16(-7), np.uint64(2**64 - 1)], ids=str)
def test_format(host, spec):
    if host.dtype.kind == "f" and spec in ("d", "#x"):
        with pytest.raises(ValueError, match="format code"):
            format(nd.asarray(host), spec)
    else:
        assert format(nd.asarray(host), spec) == format(host, spec)


def test_an_element_is_rebound_when_an_in_place_result_does_not_fit():
    a = nd.asarray([3, 4])
    element, total, view = a[0], a.sum(), a[0, ...]
    element /= 2
    total += a
    a[1] /= 2
    assert (element.item(), total.tolist(), a.tolist()) == (1.5, [10, 11], [3, 2])
    with pytest.raises(TypeError, match="same_kind"):
        view /= 2


def test_conversions_to_python():
    a = nd.asarray([[1.5, 2.5], [3.5, 0.0]])
    assert (a.item(2), a.item(0, 1), a.item((1, 1)), a[:1, :1].item()) == (3.5, 2.5, 0.0, 1.5)
    assert (int(a[1, 0]), float(a[0, 0]), complex(a[0, 0]), bool(a[1, 1])) == (3, 1.5, 1.5, False)
    assert (len(a), 2.5 in a, 9 in a, "abc"[nd.asarray(1)]) == (2, True, False, "b")
    with pytest.raises(ValueError, match="ambiguous"):
        bool(a)
    with pytest.raises(TypeError, match="0-d"):
        float(a)


def test_sums_are_as_accurate_as_pairwise_ones_and_repeat(device):
    with nd.default_device(device):
        host = np.random.default_rng(0).random(3_000_001, np.float32)
        a, exact = nd.asarray(host), host.sum(dtype=np.float64)
        sums = {float(a.sum()) for _ in range(5)}
    assert len(sums) == 1
    assert abs(sums.pop() - exact) <= 2 * np.spacing(np.float32(exact))


def test_a_view_in_the_other_byte_order_has_its_values_and_loses_no_write():
    octets = np.arange(8, dtype="u1")
    words = nd.asarray(octets).view(">u4")
    assert words.tolist() == octets.view(">u4").tolist()
    with pytest.raises(ValueError, match="read-only"):
        words[0] = 1


def test_astype_without_subok_drops_the_class():
    class Tagged(nd.Array):
        pass

    a = nd.arange(3).view(Tagged)
    assert type(a.astype("f4", subok=True)) is Tagged
    assert type(a.astype(a.dtype, "K", "safe", False, False)) is nd.Array
