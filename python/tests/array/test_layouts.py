"""Orders "K" and "A", views as other dtypes, and ``flat``, against NumPy on odd layouts."""

import itertools
import warnings

import numpy as np
import pytest
from matching import assert_gives, outcome

import ndbridge as nd

PREPARE = [
    "x",
    "x[::-1, :, ::2]",
    "x[:, :1]",
    "x[:, None]",
    "x[::2, None, 1]",
    "x[:, :0]",
    "xp.broadcast_to(x[:, :1], (x.shape[0], 2, x.shape[2]))",
    "xp.broadcast_to(x[:, None, 0], (x.shape[0], 5, x.shape[2]))",
    "xp.broadcast_to(x[:, None], (2, x.shape[0], 3, *x.shape[1:]))",
    "xp.broadcast_to(x[..., None], (*x.shape, 2))",
]
LAYOUTS = list(itertools.product(itertools.permutations(range(3)), PREPARE))


def pairs():
    for axes, prepare in LAYOUTS:
        yield tuple(
            eval(
                prepare, {"xp": xp, "x": xp.arange(24, dtype="i4").reshape(2, 3, 4).transpose(axes)}
            )
            for xp in (np, nd)
        )


def test_ravel_of_a_fortran_array_broadcast_along_a_middle_axis(device):
    host = np.asfortranarray(np.arange(6).reshape(2, 3))
    expected = np.broadcast_to(host[:, None], (2, 2, 3)).ravel("K")
    actual = nd.broadcast_to(nd.asarray(host)[:, None], (2, 2, 3)).ravel("K")
    assert actual.tolist() == expected.tolist()


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize(
    "source",
    [
        "x.ravel(order)",
        "np.ravel(x, order)",
        "x.flatten(order)",
        "x.reshape(-1, order=order.replace('K', 'C'))",
        "x.copy(order)",
        "np.copy(x, order)",
        "x.astype('i2', order)",
        "x.astype('i4', order, copy=False)",
        "xp.asarray(x, order=order, copy=True)",
        "np.negative(x, order=order)",
        "-x",
        "x + x",
    ],
)
def test_elements_lie_as_numpys_do(cpu, source, order):
    for (host, array), layout in zip(pairs(), LAYOUTS, strict=True):
        expected = eval(source, {"xp": np, "np": np, "x": host, "order": order})
        actual = eval(source, {"xp": nd, "np": np, "x": array, "order": order})
        assert actual.ravel("K").tolist() == expected.ravel("K").tolist(), layout
        assert actual.ravel("A").tolist() == expected.ravel("A").tolist(), layout


def test_transfers_keep_the_order(cpu):
    for (host, array), layout in zip(pairs(), LAYOUTS, strict=True):
        expected = host.ravel("K").tolist()
        assert nd.asarray(host).ravel("K").tolist() == expected, layout
        assert array.numpy().ravel("K").tolist() == expected, layout


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("shape", [None, (3, 2)])
def test_like_functions_lay_out_as_numpys_do(cpu, order, shape):
    def steps(x):
        return [s for s, n in zip(x.strides, x.shape, strict=True) if n > 1 and x.size]

    for (host, array), layout in zip(pairs(), LAYOUTS, strict=True):
        expected = steps(np.zeros_like(host, order=order, shape=shape))
        for model in (host, array):
            assert steps(nd.zeros_like(model, order=order, shape=shape)) == expected, layout


@pytest.mark.parametrize(
    "source",
    [
        "xp.zeros((3, 0), 'i1').view('i4')",
        "xp.zeros((3, 0), 'i4').view('i1')",
        "xp.zeros((0, 3), 'i1').view('i4')",
        "xp.zeros((0, 3, 4), 'i1').view('i4')",
        "xp.zeros((3, 9), 'i1')[:0, 1::2].view('i4')",
        "xp.zeros((3, 9), 'i1')[1:, 1:1].view('i8')",
        "xp.zeros((4, 0), 'i1').T.view('i2')",
        "xp.ones((3, 5), 'i1')[:1, :4].view('i4')",
        "xp.ones((3, 6), 'i4')[:, ::6].view('i1')",
        "xp.ones(3, 'i4')[:, None].view('i2')",
        "xp.ones((3, 4), 'i1')[:, None].view('i4')",
        "xp.reshape(xp.zeros((3, 4))[:0, ::2].T, (0, 5), copy=False)",
        "xp.reshape(xp.ones((3, 4))[:1, None].T, (2, 2), copy=False)",
    ],
)
def test_strides_that_place_nothing_do_not_matter(device, source):
    if not device.fp64:
        source = source.replace("4))", "4), 'f4')")
    assert_gives(outcome(eval, source, {"xp": np}), eval, source, {"xp": nd})


def test_such_strides_do_not_stop_sharing(cpu):
    records = np.zeros(3, [("tag", "i1"), ("value", "f8", 2)])
    for host in (records["value"][:0], np.lib.stride_tricks.as_strided(np.ones(2), (1, 2), (3, 8))):
        assert nd.asarray(host, copy=False).tolist() == host.tolist()
    nd.broadcast_to(nd.zeros(0), (3, 0)).flags.writeable = True


@pytest.mark.parametrize(
    "key", [None, (None,), (..., 1), (0, 0), (slice(None), None), np.True_, 1.5, "1", 6]
)
def test_flat_refuses_what_is_no_position(device, key):
    a = nd.arange(6).reshape(2, 3)
    with pytest.raises(IndexError):
        a.flat[key]
    with pytest.raises(IndexError):
        a.flat[key] = 9
    assert a.sum() == 15


@pytest.mark.parametrize(
    "key",
    [True, False, np.array(True), np.array(False), ..., (1,), np.array(4), ([0, 5],), [[0], [2]]],
    ids=repr,
)
def test_flat_takes_numpys_odd_indices(cpu, key):
    host = np.arange(1, 7).reshape(2, 3).T
    a = nd.asarray(host)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        assert_gives(host.flat[key], a.flat.__getitem__, key)
        host.flat[key] = a.flat[key] = 9
    assert a.tolist() == host.tolist()


def test_flat_is_not_assigned_at_an_empty_tuple(cpu):
    with pytest.raises(IndexError):
        nd.arange(3).flat[()] = 9


def test_flat_warns_of_a_bool(cpu):
    with pytest.warns(DeprecationWarning, match="boolean index"):
        assert nd.arange(5, 8).flat[True] == 5


@pytest.mark.parametrize(
    "key",
    [slice(None, None, -5), slice(3, 3), [-1, -24, 7, 7], [24], [-25], np.arange(24) % 5 == 0, ()],
    ids=repr,
)
def test_flat_on_a_strided_array(device, key):
    host = np.arange(48, dtype="i4").reshape(4, 3, 4)
    a = nd.asarray(host)
    theirs, ours = host[::2].T.flat, a[::2].T.flat
    expected = outcome(theirs.__getitem__, key)
    assert_gives(expected, ours.__getitem__, key)
    if expected is not IndexError and np.size(key):
        theirs[key] = ours[key] = [-1, -2, -3]
        assert a.tolist() == host.tolist()
