"""NumPy's functions that run on the host: their results, their writes, and the guard."""

import ast
import collections
import fractions
import inspect

import numpy as np
import pytest
from numpy_calls import CALLS, check_call
from reference import NUMPY

import ndbridge as nd
from ndbridge.numpy import _ufuncs
from ndbridge.numpy._functions import FUNCTIONS

READERS = [
    "np.percentile(x, 30, weights=u, method='inverted_cdf')",
    "np.histogram(x, bins='auto')",
    "np.linalg.cond(x)",
    "np.cbrt(x)",
    "np.frexp(x)",
    "np.subtract.reduce(x)",
    "np.maximum.accumulate(x)",
    "np.add.reduceat(v, k)",
    "np.lexsort((k, v))",
    "np.apply_along_axis(np.ptp, 0, x)",
    # The device has these functions, but not these cases.
    "np.unique(i % 2, axis=0)",
    "np.pad(x, 2, 'mean')",
    "np.pad(x, 2, 'reflect', reflect_type='odd')",
    "np.var(x, 0, mean=v[None])",
    "np.add(x, y, signature='ff->f')",
    "np.matmul(x, y, axes=[(0, 1), (1, 0), (0, 1)])",
    "np.einsum('ij,j', x, v, order='A')",
    "np.median(z)",
    "np.add(x, 1.5, casting='equiv')",
    "np.union1d(i, 0)",
    "np.mean(i, dtype='i4', where=m)",
    "np.sum(x, 0, out=k)",
    "np.mean(i.astype('u1') + 200, dtype='u1')",
    "np.sum(x[0, 0], axis=0)",
    "np.argmax(x[0, 0], axis=-1)",
    "np.max(u, 1, out=i[:, 0].astype('i1'))",
    "np.repeat(x, 2.0)",
    "np.take(x, [1.0])",
    *["np.roll(x, 1.0)"] * (NUMPY >= "2.2.0"),  # which older ones refuse
    "np.diagonal(x, True)",
    "np.searchsorted(np.sort(z[0]), z)",
    "np.vecdot(x, y, keepdims=True)",
    "np.clip(x, 0, 1, dtype='f4')",
    "np.nanvar(x, 0, mean=v[None])",
    "np.hstack([x, y], dtype=np.longdouble).shape",
]
WRITERS = [
    "np.put(x, [1.0, 2.0], v)",
    "np.put(odd, [3.0], 0.0) or np.signbit(odd)",
    "np.hypot.at(v, k, v)",
    "np.negative.at(x, (k, k))",
    "np.cbrt(x, out=x)",
    "np.cbrt(x[:-1], out=x[1:], where=m[1:])",
    "np.modf(x[:2], out=(out[::2], out[1::2]))",
    "np.choose(u % 2, [x, y], out=out)",
]


@pytest.mark.parametrize("call", READERS + WRITERS)
def test_like_numpy_and_guarded(call, cpu):
    _, downloaded = check_call(call, cpu, guard="allow")
    assert downloaded > 0
    with pytest.raises(nd.TransferError, match="runs on the host"):
        check_call(call, cpu)


def broken(*args, **options):
    raise TypeError("a bug")


@pytest.mark.parametrize(
    ("table", "key", "call"),
    [
        (FUNCTIONS, np.sort, np.sort),
        (_ufuncs.COMPOSED, np.fabs, np.fabs),
        (_ufuncs.REDUCTIONS, np.add, np.add.reduce),
    ],
)
def test_a_type_error_on_the_device_reaches_the_caller(table, key, call, cpu, monkeypatch):
    monkeypatch.setitem(table, key, broken)
    with pytest.raises(TypeError, match="a bug"):
        call(nd.ones(2))


@pytest.mark.parametrize("name", [name for name in CALLS if hasattr(np, name)])
def test_every_default_may_be_spelled_out(name, cpu):
    """A keyword that the device lacks must go to the host, and not raise."""
    function, call = getattr(np, name), CALLS[name][0]
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        pytest.skip("this NumPy has no signature for it")
    given = ast.parse(call, mode="eval").body
    named = {keyword.arg for keyword in given.keywords}
    for p in list(parameters)[len(given.args) :]:
        if p.default is not p.empty and p.kind != p.POSITIONAL_ONLY and p.name not in named:
            default = f"inspect.signature(np.{name}).parameters[{p.name!r}].default"
            check_call(f"{call[:-1].rstrip(',')}, {p.name}={default})", cpu, "allow")


def test_each_array_moves_once(device, no_leaks):
    size = 8 if device.fp64 else 4
    assert check_call("np.polymul(v, v)", device, "allow") == (9 * size, 5 * size)
    assert check_call("np.hypot.at(v, k, 1)", device, "allow") == (5 * size, 5 * size + 5 * 8)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (np.unwrap, "24 bytes: numpy.unwrap runs"),
        (lambda a: np.linalg.svd(a[None]), "numpy.linalg.svd runs"),
        (np.maximum.accumulate, "numpy.maximum.accumulate runs"),
        (lambda a: np.pad(a, 1, "mean"), "numpy.pad runs.*mode='mean'"),
    ],
)
def test_guard_warns_once_by_name(call, words, cpu):
    with nd.transfer_guard("warn"), pytest.warns(nd.TransferWarning, match=words) as caught:
        call(nd.ones(3))
    assert [warning.filename for warning in caught] == [__file__]


def test_dtypes_that_the_device_lacks_stay_on_the_host(cpu):
    a = nd.arange(3, device=nd.Device("cpu", fp64=False))
    counts, edges = np.histogram(a, "sqrt")
    assert (counts.device, type(edges), edges.dtype) == (a.device, np.ndarray, "f8")
    assert type(np.sum(a, dtype="f8")) is np.float64
    assert np.concatenate([a, np.array(["x"])]).tolist() == ["0", "1", "2", "x"]
    assert np.add(a, fractions.Fraction(1, 2))[1] == fractions.Fraction(3, 2)
    assert np.multiply(a, np.timedelta64(2, "s"))[2] == np.timedelta64(4, "s")


def test_masked_arrays_keep_their_mask(cpu):
    assert np.add(nd.ones(2), np.ma.array([1, 2], mask=[0, 1])).tolist() == [2, None]


def test_host_output_is_returned(cpu):
    host = np.zeros(1)
    assert np.cbrt(nd.asarray([8.0]), out=host) is host
    np.copyto(host, host + nd.ones(1))
    assert host[0] == 3


def test_overlapping_outputs_keep_each_others_writes(cpu):
    a = nd.zeros(3)
    np.modf(nd.asarray([2.5, 4.5]), out=(a[:2], a[1:]), where=[True, False])
    assert a.tolist() == [0.5, 2, 0]


def test_read_only_argument_is_not_written(cpu):
    a = nd.zeros(3)
    a.flags.writeable = False
    for write in (np.put, np.add.at, np.putmask):
        with pytest.raises(ValueError, match="read-only"):
            write(a, [1, 1, 1], 1)
    assert a.tolist() == [0, 0, 0]


def test_copy_of_a_view_is_read_only(cpu):
    trimmed = np.trim_zeros(nd.asarray([0, 1, 0]))
    with pytest.raises(ValueError, match="read-only"):
        trimmed[0] = 2


def test_pending_readers_see_the_old_values(cpu):
    a = nd.zeros(2)
    later = a + 1
    np.add.at(a, 0, 5)
    assert (later.tolist(), a.tolist()) == ([1, 1], [5, 0])


def test_devices_do_not_mix(cpu):
    with pytest.raises(ValueError, match="do not mix"):
        np.polymul(nd.ones(2), nd.ones(2, device=nd.Device("cpu", fp64=False)))


def test_arrays_in_a_deque(cpu):
    assert np.choose(nd.arange(2), collections.deque([nd.zeros(2), nd.ones(2)])).tolist() == [0, 1]


@pytest.mark.parametrize("base", [object, np.ndarray])
def test_other_array_types_answer_for_themselves(base, cpu):
    class Other(base):
        def __array_ufunc__(self, *args, **options):
            return "theirs"

        __array_function__ = __array_ufunc__

    a, other = nd.ones(2), Other() if base is object else np.ones(2).view(Other)
    with nd.transfer_guard("raise"):
        answers = [np.add(a, other), np.cbrt(a, out=other), np.stack([a, other])]
        answers += [np.add(a, a, out=a, where=other), np.convolve(a, other)]
    assert answers == ["theirs"] * 5


def test_guard_catches_an_output_that_numpy_does_not_dispatch(device):
    ndimage = pytest.importorskip("scipy.ndimage")
    image, output = np.ones((3, 3), "f4"), nd.zeros((3, 3), "f4")
    ndimage.uniform_filter(image, output=output)
    assert not output.numpy().any()  # SciPy wrote to a copy.
    with nd.transfer_guard("raise"), pytest.raises(nd.TransferError):
        ndimage.uniform_filter(image, output=output)


def test_none_is_a_choice_like_any_other(cpu):
    assert np.where(nd.asarray([True, False]), None, None).tolist() == [None, None]
    assert np.where(nd.asarray([True, False]), 1, None).tolist() == [1, None]
