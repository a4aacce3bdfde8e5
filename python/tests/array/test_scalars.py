"""Results that stand for NumPy's scalars: they rebind, hash, and share memory with no array."""

import abc
import copy
import math
import operator
import pickle
import warnings
from collections.abc import Hashable

import numpy as np
import pytest
from drivers import is_pinned
from matching import DTYPES, held_by
from numpy_calls import CALLS, INPUTS
from reference import NUMPY

import ndbridge as nd


def is_scalar(x):
    """Tell by what users see: whether an in-place operator leaves the object alone."""
    if isinstance(x, np.ndarray | np.generic):
        return isinstance(x, np.generic)
    try:
        hash(x)
    except TypeError:
        return False
    return operator.imul(x, True) is not x


def test_a_running_time_is_recorded_at_each_step(device):
    t, dt, times = 0.0, nd.asarray(0.25), []
    for _ in range(4):
        t += dt
        times.append(t)
    assert [float(t) for t in times] == [0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_every_in_place_operator_rebinds(cpu, name):
    best = current = nd.asarray([5, 7]).sum()
    current = getattr(operator, f"i{name}")(current, 3)
    assert (best.item(), current.item()) == (12, getattr(operator, f"__{name}__")(12, 3))
    assert is_scalar(current)


def test_rebinding_keeps_the_dtype_where_the_kind_allows(device):
    small = nd.asarray([100], nd.int8)[0]
    small += nd.asarray(100)
    assert (small.dtype, small.item()) == (nd.int8, -56)
    small *= np.float32(0.5)
    assert (small.dtype, small.item()) == (nd.float32, -28)
    with pytest.raises(OverflowError):
        operator.iadd(nd.asarray([1], nd.int8)[0], 1000)


def test_augmented_assignment_to_elements_writes_the_array(device):
    a = nd.zeros((2, 2), nd.int32)
    before = a[0, 1]
    a[0, 1] += 2
    a[1][0] += a[0, 1]
    a.flat[3] -= 1
    for element in a[0]:
        element += 100
    assert (a.tolist(), before.item()) == ([[0, 2], [2, -1]], 0)


SOURCES = """
    a[1]; a[-1]; m[0, 1]; m[0][1]; a[i]; m[i, i]; a[i, ...]; a[1, ...]; a[np.int8(1)]; a.flat[1]
    a.flat[i]; a.flat[(1,)]; next(iter(a)); next(m.flat); z[()]; z[...]; z[None][0]; list(a)[0]
    a.sum(); a.prod(); a.mean(); a.std(); a.var(dtype="f4"); a.max(); a.argmin(); a.any()
    a.sum(dtype="i1"); a.sum(0); z.sum(keepdims=True); a.sum(out=z); a @ a; a.dot(a); z.dot(z)
    a.take(1); a.take(i); z + 1; 1 - z; -z; abs(z); z < 1; divmod(z, 2)[0]; z.round(1); z.clip(0, 1)
    z.copy(); z.astype("f4"); z.T; z.real; z.imag; z.view(); z.view("i8"); z.reshape(())
    z.squeeze(); a[:1].squeeze(); a[:1].reshape(()); copy.copy(z); copy.deepcopy(z)
    s.copy(); s.astype("f4"); s.T; s.real; s.imag; s.conj(); s.view("i8"); s.reshape(())
    s.squeeze(); s.transpose(); s[()]; s[...]; s.round(); s.sum(); (s * 1j).imag; (s * 1j).round(1)
    copy.copy(s); copy.deepcopy(s); pickle.loads(pickle.dumps(s)); pickle.loads(pickle.dumps(z))
    pickle.loads(pickle.dumps(s, 2)); xp.asarray(s); xp.asarray(s, dtype="f4"); xp.asarray(z)
    xp.asarray(3.0); xp.asarray(np.float32(3)); xp.zeros(()); xp.zeros_like(s); xp.full((), s)
    xp.where(z > 0, s, s); xp.broadcast_to(s, ()); xp.tensordot(a, a, 1); xp.vecdot(a, a)
    xp.searchsorted(a, 2); xp.isin(s, a); xp.flip(z); xp.roll(s, 1); xp.sin(z); xp.add(1, 2)
    xp.linalg.det(m); xp.linalg.slogdet(m)[1]; xp.linalg.vector_norm(a); xp.linalg.trace(m)
    xp.linalg.matrix_norm(m); xp.linalg.matrix_rank(m); xp.count_nonzero(a, axis=0); xp.tile(s, ())
    np.sin(z); np.add(z, z, out=z); np.add(z, z, subok=False); np.fmax(z, z); np.cbrt(z)
    np.heaviside(z, z); np.modf(z)[0]; np.add.reduce(a); np.hypot.reduce(a); np.add.outer(z, z)
    np.add(z, z, dtype="f4"); np.copy(s); np.array(s, like=a); np.where(z > 0, s, s); np.median(a)
    np.percentile(a, 50); np.trapezoid(a); np.einsum("i,i", a, a); np.einsum("ii", m)
    np.einsum("", z); np.nanmax(a); np.nanmean(a); np.nanmedian(a); np.nanvar(a); np.nan_to_num(z)
    np.isclose(z, z); np.select([z > 0], [s]); np.mean(a, where=a > 1); np.interp(s, a, a)
    np.linalg.norm(a); np.vdot(a, a); np.inner(a, a); np.average(a, weights=a); np.ptp(a)
"""


@pytest.mark.parametrize(
    "source", [x.strip() for line in SOURCES.strip().splitlines() for x in line.split(";")]
)
def test_a_result_is_a_scalar_where_numpys_is(cpu, source):
    def run(xp):
        a, m = xp.asarray([1.0, 2.0, 4.0]), xp.asarray([[1.0, 2.0], [3.0, 5.0]])
        names = {"a": a, "m": m, "s": a[1], "z": xp.asarray(2.5), "i": xp.asarray(1)}
        return eval(source, {"xp": xp, "np": np, "copy": copy, "pickle": pickle, **names})

    expected, actual = run(np), run(nd)
    assert (actual.shape, is_scalar(actual)) == ((), is_scalar(expected))
    assert actual.item() == pytest.approx(expected.item())


def test_no_function_of_numpy_gives_an_array_for_a_scalar(cpu):
    def results(call, convert):
        code = compile(call, "<call>", "eval")
        names = {name: convert(INPUTS[name]) for name in code.co_names if name in INPUTS}
        with warnings.catch_warnings(action="ignore"):
            result = eval(code, {"np": np, **names})
        return result if isinstance(result, tuple) else (result,)

    scalars = [
        (call, got)
        for name, calls in CALLS.items()
        if hasattr(np, name.partition(".")[0])
        for call in calls
        for want, got in zip(results(call, np.array), results(call, nd.asarray), strict=True)
        if isinstance(want, np.generic) and isinstance(got, nd.Array)
    ]
    assert len(scalars) > 100
    assert [call for call, got in scalars if not is_scalar(got)] == []


def test_a_dot_product_by_blas_is_a_scalar(cpu):
    assert is_scalar(nd.ones(1 << 22) @ nd.ones(1 << 22))


def test_true_0d_arrays_stay_mutable(device):
    a = nd.zeros(2, nd.int32)
    for array in (nd.asarray(3), a[0, ...], nd.asarray(a.sum())):
        alias, before = array, array.item()
        alias += 1
        assert alias is array and array.item() == before + 1
        with pytest.raises(TypeError, match="unhashable"):
            hash(array)
    assert a.tolist() == [1, 0]


@pytest.mark.parametrize(
    "source",
    [
        "s[...]",
        "s[None]",
        "s.reshape(1)",
        "s.ravel()",
        "nd.asarray(s)",
        "nd.expand_dims(s,0)",
        "np.atleast_2d(s)",
        "np.asarray(s,like=s)",
        "np.asanyarray(s,like=s)",
        "s.flat[:]",
    ],
)
@pytest.mark.parametrize("hashed", [False, True])
def test_an_array_made_from_a_scalar_is_a_copy(cpu, source, hashed):
    s = nd.asarray([1, 2]).sum()
    if hashed:
        hash(s)
    array = alias = eval(source)
    alias += 1
    assert (s.item(), array.item()) == (3, 4)


def test_a_scalar_hashes_as_its_number(device):
    for dtype in held_by(device, DTYPES):
        host = np.array([0, 1, 1, 100.5, -3]).astype("i8" if dtype.kind == "u" else dtype)
        host = host.astype(dtype)
        assert [hash(x) for x in nd.asarray(host)] == [hash(x) for x in host], dtype
    assert set(nd.asarray([1, 1, 2])) == {1, 2}
    total = nd.asarray([1, 2]).sum()
    assert {3: "three"}[total] == "three" and {total: "three"}[3.0] == "three"
    assert pickle.loads(pickle.dumps({total: "three"})) == copy.deepcopy({total: "three"})


def test_a_stored_scalar_loads_as_one(cpu):
    header = b"\x93NUMPY\x01\x00v\x00{'descr': '<i2', 'fortran_order': False, 'shape': (), }"
    stored = (
        b"\x80\x04cndbridge._pickle\n_rebuild_scalar_v1\n(cndbridge\nArray\n\x8c\x06deviceC\x80"
        + header.ljust(127)
        + b"\nC\x02\x02\x00tR."
    )
    assert {pickle.loads(stored)} == {2}


@pytest.mark.parametrize("nan", [math.nan, complex(1, math.nan)])
def test_a_nan_finds_itself_and_no_other(cpu, nan):
    first, second = nd.asarray([nan, nan])
    found = {first: 1, second: 2}
    floats = [float(i) for i in range(100)]  # A NaN's hash is its address, which these take.
    assert (len(found), found[first], found[second], len(floats)) == (2, 1, 2, 100)


def test_a_hash_is_read_from_the_device_once(device, counted):
    s = nd.asarray([1, 2]).sum()
    counted()
    assert (hash(s), hash(s), counted().downloads) == (3, 3, 1)


WRITES = [
    "s[...] = 7",
    "s[()] = 7",
    "s.fill(7)",
    "s.real = 7",
    "s.flat[0] = 7",
    "s.flat = 7",
    "np.add(3, 4, out=s)",
    "nd.asarray([3, 4]).sum(out=s)",
    "np.copyto(s, 7)",
    "np.put(s, 0, 7)",
    "np.add.at(s, (), 4)",
]


@pytest.mark.parametrize("write", WRITES)
def test_a_scalar_can_be_written_until_it_is_hashed(cpu, write):
    s = nd.asarray([1, 2]).sum()
    exec(write)
    assert s.item() == 7
    s = nd.asarray([1, 2]).sum()
    found = {s: "three"}
    with pytest.raises(ValueError, match="read-only"):
        exec(write)
    assert found[3] == "three"


def test_nothing_thaws_a_hashed_scalar(cpu, no_leaks):
    s = nd.asarray([1, 2]).sum()
    earlier = [s.view(), s.T, nd.from_dlpack(s), nd.shared.asarray(s, copy=False)]
    hash(s)
    for view in earlier:
        view[...] = 7
    for array in (s, s.view(), s.real):
        with pytest.raises(ValueError, match="writeable"):
            array.flags.writeable = True
    if NUMPY >= "2.1.0":
        assert not np.from_dlpack(s).flags.writeable
    else:
        with pytest.raises(BufferError, match="read-only"):
            np.from_dlpack(s)
    rebound, twin = s, s.copy()
    rebound += 1
    twin[...] = 5
    assert (s.item(), rebound.item(), twin.item()) == (3, 4, 5)


def test_a_subclass_has_scalars_too(cpu):
    class Tagged(nd.Array):
        pass

    first = total = Tagged([1, 2]).sum()
    total += 1
    assert (type(total), first.item(), hash(total)) == (Tagged, 3, 4)


@pytest.mark.parametrize("base", [nd.Array, nd.shared.ndarray])
def test_scalars_hash_though_no_array_class_is_hashable(cpu, base):
    class Child(base):
        pass

    class Abstract(Child, abc.ABC):
        pass

    class Identified(base):
        def __hash__(self):
            return 7

    class Compared(base):
        def __eq__(self, other):
            return True

    number = nd.asarray(2) if base is nd.Array else nd.shared.asarray(2)
    for cls in (base, Child, Abstract):
        array = number.view(cls)
        assert cls.__hash__ is None and not isinstance(array, Hashable)
        assert type(array + 1) is cls and hash(array + 1) == 3
        with pytest.raises(TypeError, match="unhashable"):
            hash(array)
    assert hash(number.view(type("Heir", (Identified,), {}))) == 7
    with pytest.raises(TypeError, match="unhashable"):
        hash(number.view(type("Heir", (Compared,), {})) + 1)


def test_nothing_thaws_a_hashed_shared_scalar(device):
    s = nd.shared.asarray(1) + 2
    earlier = [s.view(), s[None], np.asarray(s)]
    if not is_pinned(s):  # Kernels cannot use pinned memory where it lies.
        earlier.append(nd.asarray(s, copy=False))
    found = {s: "three"}
    others = [nd.shared.asarray(0) for _ in range(4)]  # They would take memory that was freed.
    for view in earlier:
        view[...] = 7
    with pytest.raises(ValueError, match="WRITEABLE"):
        s.flags.writeable = True
    assert (found[3], found[s], s.shared_with, others) == ("three", "three", device, [0] * 4)


def test_arithmetic_on_0d_shared_arrays_rebinds_and_hashes(device):
    t, dt, times = 0.0, nd.shared.asarray(0.25), []
    for _ in range(4):
        t += dt
        times.append(t)
    assert times == [0.25, 0.5, 0.75, 1] and {t} == {1}
    assert type(t) is nd.shared.ndarray and not t.flags.writeable
    with pytest.raises(TypeError, match="unhashable"):
        hash(dt)
    assert np.var(dt) == dt.std() == 0
