"""NumPy's ufuncs, with their keywords and methods."""

import numpy as np
import pytest
from numpy_calls import check_call

import ndbridge as nd
from ndbridge.numpy._ufuncs import ACCUMULATIONS, COMPOSED, OPERATIONS, REDUCTIONS


def name_of(ufunc):
    return ufunc.__name__


@pytest.mark.parametrize("ufunc", [*OPERATIONS, *COMPOSED], ids=name_of)
def test_every_ufunc(ufunc, cpu):
    if ufunc.signature:
        products = {"matmul": "x, y.T", "matvec": "z, v", "vecdot": "z, y", "vecmat": "z[0], x.T"}
        lists = [products[ufunc.__name__]]
    elif ufunc.nin == 1:
        lists = ["i"] if ufunc is np.invert else ["x", "y", "odd", "i | 1"]
        if ufunc in (np.ceil, np.floor, np.trunc) and ufunc(1).dtype.kind == "f":
            lists.pop()  # NumPy 2.0 gives floats for integers, unlike the standard.
    else:
        lists = ["i, u % 3", "u, 2"]
        if "dd" in {loop[:2] for loop in ufunc.types}:
            lists += ["x, y", "y, 0.5", "gaps, gaps[::-1] // 1"]
    for arguments in lists:
        assert check_call(f"np.{ufunc.__name__}({arguments})", cpu) == (0, 0)


@pytest.mark.parametrize(
    "call",
    [
        "np.add(x, y, out=out)",
        "np.add(v, 1, out)",
        "np.add(1, 2, out=out)",
        "np.add(x, x, out=y)",
        "np.add(x[:-1], x[1:], out=x[1:])",
        "np.add(x, y, out=out, where=m)",
        "np.sqrt(v * v, out=y, where=m[0])",
        "np.add(v, 1, out=None, where=m)[m].shape",
        "np.add(u, u, dtype='i4')",
        "np.add(u, 300, dtype='f4')",
        "np.divide(i, 3, dtype='f4')",
        "np.less(x, y, dtype=bool)",
        "np.multiply(x, 9, out=i, casting='unsafe')",
        "np.multiply(x, 9, dtype='i4', casting='unsafe')",
        "np.add(x, x, casting='no')",
        "np.add(x, y, order='F').flags.f_contiguous",
        "np.fmax(gaps, y, out=out, where=m)",
        "np.divmod(x, y, out=(out, None))",
        "np.divmod(x, y, out=(x, y))",
        "np.matmul(x[:, :4], y, out=out)",
        "np.matmul(i, i.T, dtype='f4')",
        "np.vecdot(x, y, axis=0)",
        "np.subtract.outer(x, k)",
        "np.add.outer(x[:, 0], v, out=out)",
        "np.add.reduce(u, None, 'u1', keepdims=True, initial=3, where=m)",
        "np.add.reduce(x, out=row)",
        "np.add.accumulate(i, 1, 'f4')",
        "np.multiply.accumulate(x, out=out)",
        *(f"np.{f.__name__}.reduce({x})" for f in REDUCTIONS for x in ("gaps", "i, 1", "m, None")),
        *(f"np.{f.__name__}.accumulate({x})" for f in ACCUMULATIONS for x in ("x", "u, -1")),
    ],
)
def test_keywords_and_methods(call, cpu):
    assert check_call(call, cpu) <= (0, 8 if "[m]" in call else 0)


def test_masked_output_on_every_device(device):
    assert check_call("np.add(y, 1, out=y, where=m)", device) == (0, 0)


@pytest.mark.parametrize(
    "options",
    [
        {"casting": "no"},
        {"dtype": "i8"},
        {"where": np.arange(2), "out": np.zeros(2)},
        {"out": np.zeros(2, int)},
    ],
)
def test_refused_casts(options, cpu):
    with pytest.raises(TypeError, match=r"(?i)cast"):
        np.add(nd.ones(2), nd.ones(2, "f4"), **options)


@pytest.mark.skipif(not hasattr(np, "matvec"), reason="an older NumPy")
def test_matvec_and_vecmat_need_a_matrix(cpu):
    for ufunc in (np.matvec, np.vecmat):
        with pytest.raises(ValueError, match="dimensions"):
            ufunc(nd.ones(2), nd.ones(2))


def test_host_operands(device, counted):
    host, a = np.ones(3, "f4"), nd.ones(3, "f4")
    for result in (host + a, np.add(a, host), np.float32(2) * a):
        assert (result.device, result.tolist()) == (device, [2, 2, 2])
    same = host
    counted()
    host += a
    change = counted()
    assert host is same
    assert (host.tolist(), change.uploads, change.downloads) == ([2, 2, 2], 0, 1)


def test_subclass_is_kept(cpu):
    class Tagged(nd.Array):
        def __array_finalize__(self, parent):
            self.tag = getattr(parent, "tag", None)

    a = nd.ones(2).view(Tagged)
    a.tag = "metres"
    results = [np.sin(a), np.fmax(nd.ones(2), a), np.add(a, 1, dtype="f4"), np.cbrt(a), *np.modf(a)]
    assert [(type(x), x.tag) for x in results] == [(Tagged, "metres")] * 6
    assert type(np.sin(a, subok=False)) is type(np.cbrt(a, subok=False)) is nd.Array


def test_single_precision_device_stays_single(cpu):
    whole = nd.arange(3, device=nd.Device("cpu", fp64=False))
    with nd.transfer_guard("raise"):
        results = [np.sqrt(whole), np.deg2rad(whole), np.median(whole), np.bincount(whole, whole)]
        assert np.result_type(whole, 1.0) == nd.float32
    assert {x.dtype for x in results} == {nd.float32}
