"""NumPy's functions that run on the device."""

import operator

import numpy as np
import pytest
from conftest import DEVICES, STRESS
from numpy_calls import CALLS, INPUTS, check_call
from reference import NUMPY

import ndbridge as nd
from ndbridge.numpy._extensions import IN_LAPACK
from ndbridge.numpy._functions import FUNCTIONS

# These read back a few counts or flags, or upload a number or a short list. No other moves a byte.
SMALL_TRANSFERS = """
    allclose append argwhere array_equal average bincount block clip compress delete diff dot
    extract fill_diagonal flatnonzero isin nanargmax nanargmin nanmedian nonzero repeat
    ix_ linspace logspace tril_indices_from triu_indices_from place put putmask put_along_axis
    searchsorted select take take_along_axis union1d unique unique_all unique_counts
    unique_inverse unique_values unravel_index where
"""


def find(name):
    try:
        return operator.attrgetter(name)(np)
    except AttributeError:  # in an older NumPy
        return None


def test_every_implementation_has_calls():
    on_host = {getattr(np.linalg, name) for name in IN_LAPACK}
    # test_numpy_statistics.py has these.
    rest = {
        f
        for f, ours in FUNCTIONS.items()
        if ours.__module__.endswith(("histograms", "._statistics"))
    }
    assert set(FUNCTIONS) == set(map(find, CALLS)) - {None} | on_host | rest


# Each call compiles kernels on OpenCL, so only a few run there unless under stress.
FEW = ("bincount", "median", "nanmean", "pad")
CASES = [
    (name, device)
    for name in filter(find, CALLS)
    for device in DEVICES
    if device.id == "cpu" or STRESS or name in FEW
]


@pytest.mark.parametrize(("name", "device"), CASES, ids=str, indirect=["device"])
def test_like_numpy(name, device):
    allowed = 32 if name in SMALL_TRANSFERS.split() else 0
    for call in CALLS[name][: None if device.id == "cpu" or STRESS else 1]:
        assert max(check_call(call, device)) <= allowed, call


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("np.nanargmax(blank, 1)", ValueError),
        ("np.max(x, where=m)", ValueError),
        ("np.sum(x, where=i)", TypeError),
        ("np.sum(v, where=m)", ValueError),
        ("np.sum(x, 2)", np.exceptions.AxisError),
        ("np.sum(x, nonsense=1)", TypeError),
        ("np.var(x, ddof=1, correction=1)", ValueError),
        ("np.average(x, weights=x * 0)", ZeroDivisionError),
        ("np.concatenate([x, y], dtype='i4')", TypeError),
        ("np.concatenate([x, y], casting='no')", TypeError),
        ("np.copyto(i, x)", TypeError),
        ("np.copyto(i, 1.5)", TypeError),
        ("np.sort(x, kind='nonsense')", ValueError),
        ("np.pad(x, -1)", ValueError),
        ("np.pad(x, 1.5)", TypeError),
        ("np.pad(e, 1, 'edge')", ValueError),
        ("np.pad(x, 1, 'edge', constant_values=1)", ValueError),
        ("np.bincount(-k)", ValueError),
        ("np.bincount(v)", TypeError),
        ("np.bincount(k, v[1:])", ValueError),
        ("np.einsum('ij,ij', x, x.T)", ValueError),
        ("np.einsum('ij->ik', x)", ValueError),
        ("np.einsum('ii', x)", ValueError),
        ("np.unravel_index(k, (3,))", ValueError),
        ("np.block([[x], x])", ValueError),
        ("np.delete(x, None)", IndexError),
        ("np.delete(v, m[0, 0])", ValueError),
        ("np.delete(v, m[0, :2])", ValueError),
        ("np.delete(x, m, 0)", ValueError),
        ("np.dot(x[:, 0], x, out=y[0])", ValueError),
        ("np.dot(y[:, 0], y, out=row)", ValueError),
        ("x[:, :4].dot(x[:, :4], out=out[:, :4])", ValueError),
        ("np.argmax(x, 0, out=row)", TypeError),
        ("np.nanargmin(x, 0, out=row)", TypeError),
        pytest.param(
            "np.take(v, k, out=z[0])",
            TypeError,
            marks=pytest.mark.skipif(NUMPY >= "2.5.0", reason="NumPy 2.5 allows this cast"),
        ),
        ("np.take_along_axis(x, x, 1)", IndexError),
        ("np.searchsorted(v, x, sorter=k[:2])", ValueError),
        ("np.put(x, 20, 1)", IndexError),
        ("np.put(x.T, -21, 1)", IndexError),
        ("np.put(e, 0, 1)", IndexError),
        ("np.put(x, v, 1)", TypeError),
        ("np.putmask(x, m[0], 1)", ValueError),
        ("np.putmask(i, m, x)", TypeError),
        ("np.place(x, m, [])", ValueError),
        ("np.put_along_axis(x, k, 1, 0)", ValueError),
        ("np.fill_diagonal(t, 1)", ValueError),
        ("np.gradient(x[:1])", ValueError),
        ("np.lib.stride_tricks.sliding_window_view(v, 6)", ValueError),
    ],
)
def test_raises_like_numpy(call, error, cpu):
    for arrays in (INPUTS, {name: nd.asarray(host) for name, host in INPUTS.items()}):
        with pytest.raises(error):
            eval(call, {"np": np, **arrays})


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        np.flipud,
        np.rot90,
        np.ravel,
        np.real,
        np.atleast_3d,
        lambda a: np.split(a, 2)[1],
        lambda a: np.einsum("ij->ji", a),
    ],
)
def test_views_share_memory(view, cpu):
    host, array = np.zeros((2, 3)), nd.zeros((2, 3))
    view(host)[0] = view(array)[0] = 1
    np.testing.assert_array_equal(array.numpy(), host)
    assert np.may_share_memory(array, view(array))


def test_shares_memory_is_exact_or_raises(device):
    a = nd.arange(6)
    if device.id == "cpu":
        assert np.shares_memory(a[:4], a[3:])
        assert not np.shares_memory(a[::2], a[1::2])
    else:
        with pytest.raises(NotImplementedError, match="may_share_memory"):
            np.shares_memory(a[::2], a[1::2])


@pytest.mark.parametrize("mode", ["reflect", "symmetric", "wrap"])
def test_pad_repeats_over_any_width(mode, cpu):
    for extent in range(1, 5):
        host = np.arange(extent)
        for width in range(14):
            got = np.pad(nd.asarray(host), (width, 13 - width), mode)
            assert got.tolist() == np.pad(host, (width, 13 - width), mode).tolist()


@pytest.mark.parametrize("function", [np.mean, np.nanmean, np.ptp])
def test_a_wider_output_sets_the_precision(function, cpu):
    host = np.array([1, 1 / 3, 2000], "f2")
    want = function(host, out=np.zeros(()))
    assert float(function(nd.asarray(host), out=nd.zeros(()))) == pytest.approx(want, 1e-6)


def test_dot_fills_a_double_host_output_from_a_single_precision_device(cpu):
    a, out = nd.arange(3, device=nd.Device("cpu", fp64=False)), np.zeros(3)
    assert np.dot(a, 0.5, out=out).tolist() == [0, 0.5, 1]


def test_weighted_bincount_keeps_small_bins(cpu):
    sums = np.bincount(nd.asarray([0, 1, 1]), nd.asarray([1e30, 1.0, 2.0]))
    assert sums.tolist() == [1e30, 3.0]


@pytest.mark.parametrize("make", [np.empty_like, np.zeros_like, np.ones_like])
def test_like_without_a_shape_is_a_host_array(make, device, counted):
    a = nd.empty((2, 3), "f4", "F")
    counted()
    with nd.transfer_guard("raise"):
        host, text = make(a), make(a, "U2", shape=4)
        assert np.full_like(a, 2).tolist() == [[2.0] * 3] * 2
    assert (type(host), host.dtype, host.strides) == (np.ndarray, a.dtype, a.strides)
    assert (type(text), text.dtype, text.shape) == (np.ndarray, "U2", (4,))
    assert counted().downloads == 0


def test_like_chooses_the_device(cpu):
    single = nd.Device("cpu", fp64=False)
    model = nd.zeros(1, device=single)
    for made in (np.ones(2, like=model), np.eye(2, like=model), np.asarray([1.5], like=model)):
        assert (made.device, made.dtype) == (single, nd.float32)
    assert np.tri(2, dtype="f4", like=model).device == single


def test_host_operands_join_the_device(cpu):
    a = nd.ones(2, device=nd.Device("cpu", fp64=False))
    assert np.hstack([np.ones(2, "f4"), a]).device == a.device
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError, match="operand"):
        np.hstack([np.ones(2, "f4"), a])


def test_tables_load_on_first_use(run_python):
    run_python("""
        import sys, ndbridge
        assert not [name for name in sys.modules if name.startswith("ndbridge.numpy.")]
    """)


@pytest.mark.parametrize(
    "reduce", [np.add.reduce, np.multiply.reduce, np.logical_or.reduce, np.sum]
)
def test_where_none_selects_nothing(device, reduce):
    host = np.array([2, 3], "f4")
    assert reduce(nd.asarray(host), where=None).item() == reduce(host, where=None)


@pytest.mark.parametrize("part", [slice(None), slice(1, 4), slice(None, None, -1)])
def test_place_reads_its_values_before_it_writes_them(device, part):
    a, expected = nd.arange(6), np.arange(6)
    np.place(a, a > 1, a[part])
    np.place(expected, expected > 1, expected[part].copy())
    assert a.tolist() == expected.tolist()
